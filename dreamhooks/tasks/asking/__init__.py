"""What requests share: how items are labelled, and how an answer names them and the code."""
