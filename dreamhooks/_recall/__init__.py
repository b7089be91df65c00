"""What a session is told: the brief, and memories at the moment they matter."""
