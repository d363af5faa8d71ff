"""Models that are linear in their weights, or are linearised at their fit."""
