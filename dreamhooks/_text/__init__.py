"""Markdown, words, quotes and friction."""
