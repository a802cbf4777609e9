"""The baseline file. It holds the accepted building itself, so that both sides are measured alike."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from buildings import building_from_document, building_to_document, policy_from_document, policy_to_document
from buildings.documents.validation import Document, Format, load_document
from buildings.files import AnyPath, write_atomically
from compliance.gate.scenarios import Figures
from safecore import Building, InputError, Policy


@dataclass(frozen=True, slots=True)
class Baseline:
    building: Building
    policy: Policy
    unmonitored: tuple[str, ...] | None  # None without a sensor map.
    scenarios: dict[str, Figures]


class BaselineFile(Document):
    kind: Literal["safecore baseline"]
    format: Format
    scenarios: dict[str, Figures]
    unmonitored: list[str] | None
    policy: dict[str, Any]
    building: dict[str, Any]


def load_baseline(path: AnyPath) -> Baseline:
    try:
        file = load_document(path, BaselineFile)
    except InputError as error:
        raise InputError(
            f"cannot use the baseline, which --save-baseline makes: {str(error).splitlines()[0]}"
        ) from None
    try:
        building, policy = building_from_document(file.building), policy_from_document(file.policy)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    unmonitored = None if file.unmonitored is None else tuple(file.unmonitored)
    return Baseline(building, policy, unmonitored, file.scenarios)


def save_baseline(baseline: Baseline, path: AnyPath) -> None:
    if Path(path).exists() and Path(path).stat().st_size:
        try:
            load_document(path, BaselineFile)
        except InputError:
            raise InputError(f"{path} exists and is not a baseline; choose another name") from None
    document = {
        "kind": "safecore baseline",
        "format": 1,
        "scenarios": {name: figures.model_dump() for name, figures in sorted(baseline.scenarios.items())},
        "unmonitored": baseline.unmonitored,
        "policy": policy_to_document(baseline.policy),
        "building": building_to_document(baseline.building),
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")
