"""What is really burning, and what the sensors make of it."""
