"""One module per hook event. Standard library only."""
