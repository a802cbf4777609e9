"""The live service: messages in, recorded cycles, events out."""
