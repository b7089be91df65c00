"""Guards as read from the wording of a rule, and replayed over past sessions."""
