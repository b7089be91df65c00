"""Finds what a memory cites in the code, when it is stored."""
