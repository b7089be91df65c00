"""What is done with memories once they exist: checking, finding, delivering and editing. Standard library only."""
