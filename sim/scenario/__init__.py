"""What settles a simulated evacuation, and the scenarios that ship with the package."""
