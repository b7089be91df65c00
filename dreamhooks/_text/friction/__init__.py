"""Tells that a prompt is a correction, without a model."""
