"""What tasks draw from stored sessions: lessons, observations and questions."""
