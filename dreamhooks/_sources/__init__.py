"""What a dream reads: transcripts, written notes and code."""
