"""Readers for what a dream learns from."""
