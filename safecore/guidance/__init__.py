"""Who is advised, and when."""
