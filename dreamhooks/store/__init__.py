"""The SQLite stores, their migrations and the one writer. Standard library only."""
