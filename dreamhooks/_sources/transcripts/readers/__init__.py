"""One module per agent, which turns its session files into events."""
