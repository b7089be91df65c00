"""What people and the client keep in files: CLAUDE.md, auto memory, decision records, the tracker."""
