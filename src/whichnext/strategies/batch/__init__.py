"""What strategies share in making a batch: shortlists, distances and keeping picks apart."""
