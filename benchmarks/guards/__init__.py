"""What guards cost, and whether the right ones are made and proposed."""
