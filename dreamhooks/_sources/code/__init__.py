"""The checkout and its history, read for a task."""
