"""Ask where a classifier, or a committee, is least sure."""
