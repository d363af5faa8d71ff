"""Several fits, whose disagreement is their doubt."""
