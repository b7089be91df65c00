"""The work behind commands and pages that is not a run: import, export, settings, repair, the timer."""
