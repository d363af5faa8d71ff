"""Ask where an answer would change the model most."""
