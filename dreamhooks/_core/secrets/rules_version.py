"""Stores and caches hold this number. Raise it when redaction catches more, and they are redacted again."""

RULES_VERSION = 1
