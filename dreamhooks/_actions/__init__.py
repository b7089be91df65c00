"""The one door for changes, and what the user and agents do through it."""
