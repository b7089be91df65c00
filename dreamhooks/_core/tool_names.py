"""The client's tools that change a file or run a command."""

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
