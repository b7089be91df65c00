"""The command line and the slash commands."""
