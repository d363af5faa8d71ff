"""What needs torch: the Bayesian network, and users' own modules."""
