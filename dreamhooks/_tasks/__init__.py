"""One module per task; the sub-packages hold their helpers. Tasks read and return changes, and never write."""
