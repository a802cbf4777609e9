"""Moved to `buildings.drawing`."""

from buildings.drawing.layout.placed import bounds

__all__ = ["bounds"]
