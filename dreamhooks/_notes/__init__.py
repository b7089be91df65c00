"""Notes, and the conditions that they wait for."""
