"""One module per model back end, behind one way to ask."""
