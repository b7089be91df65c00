"""For `consolidate` and `propose-notes`: from records, through findings, to proposals."""
