"""Whether the code still bears a memory out."""
