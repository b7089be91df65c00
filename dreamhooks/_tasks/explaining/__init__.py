"""For `refresh-primers` and `maintain-docs`: reading the code for a model, and checking what it writes."""
