"""The data model and what every layer needs. Standard library only."""
