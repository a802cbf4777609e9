"""Words for people: a short instruction for every route, sign and "no route", in the building's own names."""

from buildings.instructions.instructor import Instructions, Instructor
from buildings.instructions.signs import SignInstruction
from buildings.instructions.words import Words, load_words

__all__ = ["Instructions", "Instructor", "SignInstruction", "Words", "load_words"]
