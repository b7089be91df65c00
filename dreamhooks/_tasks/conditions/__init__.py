"""For `evaluate-notes`: a note's condition as checks, or as a question for a model."""
