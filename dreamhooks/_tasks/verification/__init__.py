"""For `verify` and `verify-broad`: what is known of a memory, and what a verdict does to it."""
