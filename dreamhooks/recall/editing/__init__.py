"""Changes that a person or an agent asks for directly, without a dream."""
