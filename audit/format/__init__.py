"""How cycles become rows, and how rows are stored and hashed."""
