"""Reading a record. Nothing here changes a byte of it."""
