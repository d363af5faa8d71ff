"""Ask where the inputs are least covered by the rows that have answers."""
