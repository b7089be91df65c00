"""Checks that what a memory cites is still in the checkout, when it is delivered."""
