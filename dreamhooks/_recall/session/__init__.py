"""Recall during a session: at a prompt, a file, a failure or a subagent's start."""
