"""What can be learned with no model. Its word lists are frozen."""
