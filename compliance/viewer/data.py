"""What the viewer's script is given. Spaces, links and places are referred to by their place in a list."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Final

import numpy as np

from audit import Record
from audit.read.rows import DecisionRow
from audit.read.wording import reading_text
from compliance.layout import Layout, Point, lay_out
from compliance.naming import floor_name, measure, quantity_name, unit_suffix
from compliance.series import Floats, Series, read_series
from compliance.viewer.walks import read_walks
from safecore import OUTDOORS
from safecore.hazards.sensing import MONITORS

Json = dict[str, Any]

_MOST_FRAMES: Final = 1_000  # A long run keeps this many cycles' readings, and those of every event.
# The readings, in °C and smoke index, between which a space goes from no colour to its full colour.
_SHADES: Final = {"temperature": (25.0, 250.0), "smoke": (0.0, 0.6)}


def viewer_data(record: Record) -> Json:
    return _Collector(record, lay_out(record.building)).collect()


def _rounded(point: Point) -> list[float]:
    return [round(point[0], 2), round(point[1], 2)]


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


class _Collector:
    def __init__(self, record: Record, layout: Layout) -> None:
        self.record, self.layout = record, layout
        self.floors = {floor: number for number, floor in enumerate(sorted(set(layout.floors.values())))}
        self.spaces = _numbered(layout.centres) | {OUTDOORS: -1}
        self.links = _numbered(link.id for link in record.building.links)
        self.places = _numbered(map(record.site.place, [*layout.centres, *self.links]))
        self.eventful: set[int] = set()

    def place(self, name: str) -> int:
        return self.places[self.record.site.place(name)]

    def collect(self) -> Json:
        times = {row.cycle: row.time_s for row in self.record.cycles() if row.time_s is not None}
        people, conditions = self.people(), self.conditions()
        cycles = list(times)
        frames = sorted({*cycles[:: len(cycles) // _MOST_FRAMES + 1], *cycles[-1:], *self.eventful})
        at = np.array(frames, float), np.array([times[cycle] for cycle in frames], float)
        health = defaultdict(list)
        for row in self.record.health():
            health[row.sensor].append([row.time_s, row.health])
        return self.building() | {
            "start": min(times.values(), default=0),
            "end": max(times.values(), default=0),
            "period": self.record.policy.period_ms / 1000,
            "people": people,
            "conditions": conditions,
            "sensors": [
                self.sensor(series, *at) | {"health": health[series.sensor.id]}
                for series in read_series(self.record)
            ],
        }

    def building(self) -> Json:
        layout, building, site = self.layout, self.record.building, self.record.site
        watched = {site.place(p) for s in self.record.sensors if s.quantity in MONITORS for p in s.places}
        excluded = {space.whole for space in building.spaces if space.excluded or space.kind == "lift"}
        stairs = {space.whole for space in building.spaces if space.kind == "stair"}
        return {
            "schematic": layout.schematic,
            "floors": [floor_name(building, floor) for floor in self.floors],
            "places": [
                {"id": name, "label": self.record.label(name), "monitored": name in watched}
                | {"excluded": name in excluded, "stair": name in stairs}
                for name in self.places
            ],
            "spaces": [
                {"place": self.place(name), "floor": self.floors[layout.floors[name]], "at": _rounded(centre)}
                | {"clearance": round(layout.clearances.get(name, 0), 2), "loose": name in layout.unplaced}
                for name, centre in layout.centres.items()
            ],
            "outlines": [
                {"text": outline.space, "place": self.places[outline.place], "at": _rounded(outline.label_at)}
                | {"floor": self.floors[outline.floor], "ring": list(map(_rounded, outline.ring))}
                for outline in layout.outlines
            ],
            "links": [
                {
                    "place": self.places[link.id],
                    "kind": link.kind,
                    "locked": link.locked,
                    "ends": [self.spaces[link.source], self.spaces[link.target]],
                    "floor": self.floors[layout.floor_of(link)],
                    "at": _rounded(layout.doors[link.id]),
                    "outside": _rounded(layout.outside[link.id]) if link.is_exit else None,
                }
                for link in building.links
            ],
        }

    def conditions(self) -> list[Json]:
        causes = defaultdict(list)
        for change in self.record.changes():
            self.eventful.add(change.cycle)
            causes[change.cycle, change.space, change.kind].append(reading_text(change))
        return [
            {"place": self.place(row.space), "kind": row.kind, "from": row.time_s, "to": row.cleared_s}
            | {"causes": causes[row.cycle, row.space, row.kind]}
            for row in self.record.conditions()
        ]

    def sensor(self, series: Series, cycles: Floats, times: Floats) -> Json:
        """Its last reading by each frame, where that differs from the one before."""
        last, first_frame = np.unique(np.searchsorted(series.cycles, cycles, "right") - 1, return_index=True)
        times, last = times[first_frame][last >= 0], last[last >= 0]
        standard = np.nan_to_num(series.standard[last], nan=-1e12)
        news = np.diff(standard, prepend=np.inf) != 0
        low, high = _SHADES.get(series.sensor.quantity, (0, np.inf))
        limit, unit = series.limit, series.sensor.unit
        return {
            "id": series.sensor.id,
            "quantity": quantity_name(series.sensor.quantity, unit),
            "unit": unit_suffix(unit),
            "threshold": measure(limit.on, unit) if limit else "",
            "places": [self.places[place] for place in series.places],
            "times": times[news].tolist(),
            "values": np.where(np.isnan(series.values), series.standard, series.values)[last[news]].tolist(),
            "shades": np.sqrt(np.clip((standard[news] - low) / (high - low), 0, 1)).round(2).tolist(),
        }

    def people(self) -> list[Json]:
        return [
            {
                "id": name,
                "tracked": walk.last_seen.tracked,
                "stepFree": walk.last_seen.step_free,
                "stops": [
                    {"space": self.spaces[s.space], "time": s.time_s, "link": self.links.get(s.link or "")}
                    for s in walk.stops
                ],
                "decisions": list(map(self.decision, walk.decisions)),
            }
            for name, walk in read_walks(self.record).items()
        ]

    def decision(self, row: DecisionRow) -> Json:
        self.eventful.add(row.cycle)
        return {
            "id": row.id,
            "time": row.time_s,
            "reason": row.reason,
            "standby": row.standby,
            "changed": row.changed,
            "cutOff": row.event == "no_route",
            "space": self.spaces[row.position],
            "links": [self.links[link] for link in row.links],
            "inTheWay": list(map(self.place, row.in_the_way)),
            "fault": row.fault,
            "candidates": [
                [
                    self.places[candidate.exit],
                    candidate.risk,
                    candidate.cost,
                    candidate.queue_s,
                    candidate.chosen,
                ]
                for candidate in (self.record.candidates(row.id) if row.changed else ())
            ],
        }
