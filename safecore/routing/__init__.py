"""Finding and ranking ways out. Fast and untrusted: nothing here is issued unchecked."""
