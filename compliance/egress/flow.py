"""Whether everyone can be shared out among the ways so that no link takes more people than it may."""

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from compliance.egress.storeys import Passage
from safecore import OUTDOORS

_SHARES: Final = 100  # scipy counts in whole numbers of 32 bits, and a load may be part of a person.
_MOST: Final = 10**9


def held_back(people: Mapping[str, float], passages: Sequence[Passage], takes: Sequence[float]) -> set[str]:
    """The spaces behind the links that are too narrow for them: the near side of a minimum cut.

    It is empty if everyone can get out. `takes` is the capacity of each passage.
    """
    names = [OUTDOORS, *{*people, *(end for way in passages for end in (way.start, way.end))} - {OUTDOORS}]
    number = {name: index for index, name in enumerate(names)}
    source = len(names)
    tails = [*(number[way.start] for way in passages), *[source] * len(people)]
    heads = [*(number[way.end] for way in passages), *map(number.__getitem__, people)]
    amounts = np.floor(np.array([*takes, *people.values()]) * _SHARES + 1e-6)
    network = csr_array((amounts, (tails, heads)), shape=(source + 1, source + 1))
    network.data = np.minimum(network.data, _MOST).astype(np.int32)
    spare = network - maximum_flow(network, source, number[OUTDOORS]).flow
    spare.eliminate_zeros()
    return {names[index] for index in breadth_first_order(spare, source, return_predecessors=False)[1:]}
