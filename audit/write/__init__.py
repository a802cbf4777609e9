"""Running the core so that every cycle is committed before it is handed out."""
