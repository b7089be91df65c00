"""Sentence vectors from a small local model. Everything here needs the `semantic` extra."""
