"""Plane geometry, in metres, for the importer, for buildings given as outlines, and for plans."""
