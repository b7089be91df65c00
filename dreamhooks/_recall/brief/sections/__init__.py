"""One module per section of the brief, each with a SECTION."""
