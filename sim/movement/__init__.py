"""How people walk and queue."""
