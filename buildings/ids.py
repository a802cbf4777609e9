"""Ids that people can read, and that stay the same when the model is exported again."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from safecore import OUTDOORS


def tidy(name: str) -> str:
    """A name that needs no quoting in a table or a command."""
    return re.sub(r"[^\w.+-]+", "-", name).strip("-+")[:48]


def distinct(wishes: Sequence[tuple[str, str]], taken: Iterable[str] = ()) -> list[str]:
    """An id for each (wish, key). All who share a wish get a tag from their key, so order is no matter."""
    used = {OUTDOORS, *taken}
    wanted = Counter(wish for wish, _ in wishes) + Counter(used)
    used.update(wanted)
    ids = []
    for wish, key in wishes:
        granted = wish
        while wanted[wish] > 1 and granted in used:
            granted += "-" + hashlib.sha256(key.encode()).hexdigest()[:4]
        used.add(granted)
        ids.append(granted)
    return ids
