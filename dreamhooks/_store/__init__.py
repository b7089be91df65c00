"""The SQLite stores, their writer, and the small files beside them."""
