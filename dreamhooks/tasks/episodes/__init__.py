"""For `promote-lessons`: from the episode log to LESSONS.md."""
