"""Search, the brief and freshness. Standard library only."""
