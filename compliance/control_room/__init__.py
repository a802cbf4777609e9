"""The control room's screen: a page that follows a live run, and through which nothing can be done."""

from compliance.control_room.room import ControlRoom

__all__ = ["ControlRoom"]
