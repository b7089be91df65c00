"""Reads command lines."""
