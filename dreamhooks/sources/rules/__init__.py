"""What can be learned from a conversation without a model: stated rules and fixes."""
