"""Ask where the best result may lie."""
