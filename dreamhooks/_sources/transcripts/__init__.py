"""Claude Code's transcripts: finding, reading, condensing and windowing them."""
