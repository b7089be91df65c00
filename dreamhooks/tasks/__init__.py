"""One module per task. Tasks read and return changes; they never write."""
