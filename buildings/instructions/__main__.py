"""`python -m buildings.instructions > words.yaml` gives the templates to translate."""

from buildings.instructions.words import ENGLISH_FILE

print(ENGLISH_FILE.read_text(encoding="utf-8"), end="")
