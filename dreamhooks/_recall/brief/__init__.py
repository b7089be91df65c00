"""The brief: what a session is told when it starts."""
