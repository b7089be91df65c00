"""What every layer needs: memory, change, project, settings, files and secrets."""
