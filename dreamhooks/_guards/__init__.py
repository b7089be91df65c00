"""Guards: reading one from its wording, matching it against a tool call, and replaying it."""
