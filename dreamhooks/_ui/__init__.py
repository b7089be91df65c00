"""The dashboard: pages on loopback, over the same functions as the command line."""
