"""What compile-guards and propose-guards are made of."""
