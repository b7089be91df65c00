"""What a dream reads: transcripts, instruction files and code."""
