"""Erases a session, a commit, the profile or everything, from every file that dreamhooks wrote."""
