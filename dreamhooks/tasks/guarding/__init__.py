"""For `propose-guards`: which guards are about the same thing."""
