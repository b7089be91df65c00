"""Impact, the mural, and why a memory was delivered."""
