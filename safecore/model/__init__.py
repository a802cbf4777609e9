"""The types and fixed values that every other part of the core shares."""
