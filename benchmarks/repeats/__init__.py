"""How often a lesson is in the agent's context before its user has to repeat it."""
