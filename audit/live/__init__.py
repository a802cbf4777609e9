"""The live service: messages in, recorded cycles, events out."""

from audit.live.messages import Message
from audit.live.service import Service
from audit.live.settings import Settings

__all__ = ["Message", "Service", "Settings"]
