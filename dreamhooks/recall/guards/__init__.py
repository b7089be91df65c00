"""Guards: rules that stop a tool call."""
