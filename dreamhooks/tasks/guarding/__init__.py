"""For `propose-guards`."""
