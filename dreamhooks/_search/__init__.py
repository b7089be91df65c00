"""Search on demand, over the private store, `.agent/` and the record."""
