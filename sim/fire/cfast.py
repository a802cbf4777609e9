"""Running NIST's CFAST on a design fire. Only a run that ends well gives any air."""

import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np

from buildings.progress import Progress, quiet
from safecore import InputError
from sim.fire.air import Air
from sim.fire.cfast_input import EASINGS, Easing, cfast_input
from sim.fire.cfast_output import read_cfast
from sim.fire.design_fire import DesignFire
from sim.fire.enclosure import Enclosure, enclose
from sim.fire.two_layer import burn

STALLED_S: Final = 60.0  # With no new row of output.
_LOOK_S: Final = 0.2
_SPRINKLED: Final = re.compile(r"Sprinkler .* activated at +([\d.]+) s in compartment +(\d+)")
_REMEDY: Final = "lower 'cfast_compartments' or 'duration_s', or use the built-in fire"


class CfastError(InputError):
    """CFAST is missing, stalled or failed."""


class StallError(CfastError):
    """CFAST's solver has stopped getting anywhere."""


def run_cfast(design: DesignFire, progress: Progress = quiet) -> Air:
    """CFAST has the compartments nearest the fire. Any others keep the built-in fire's air, not clean air."""
    whole = enclose(design)
    near = whole.near_fire(design.cfast_compartments)
    air = run_in(design, near, progress)
    if not near.rim:
        return air
    rest = burn(design, progress)
    beyond = [number for number, place in enumerate(rest.places) if place not in air.places]
    rows = np.minimum(np.ceil(np.arange(len(air.layer_m)) / rest.step_s).astype(int), len(rest.layer_m) - 1)
    note = (
        f"CFAST computed the {len(near.compartments):,} compartments nearest the fire, of "
        f"{len(whole.compartments):,}. The others have the air of the built-in fire."
    )
    return replace(
        air,
        places=(*air.places, *(rest.places[number] for number in beyond)),
        layer_m=np.hstack([air.layer_m, rest.layer_m[rows][:, beyond]]),
        upper=np.hstack([air.upper, rest.upper[rows][:, beyond]]),
        lower=np.hstack([air.lower, rest.lower[rows][:, beyond]]),
        notes=(*air.notes, note),
    )


def run_in(design: DesignFire, enclosure: Enclosure, progress: Progress = quiet) -> Air:
    """After a stall, the same fire is tried in a form that CFAST finds easier, and the air says so."""
    *sooner, last = EASINGS
    for easing in sooner:
        with suppress(StallError):
            return _run_once(design, enclosure, easing, progress)
    return _run_once(design, enclosure, last, progress)


def _run_once(design: DesignFire, enclosure: Enclosure, easing: Easing, progress: Progress) -> Air:
    program = shutil.which("cfast")
    if program is None:
        raise CfastError("there is no 'cfast' on the PATH; install NIST's CFAST, or use the built-in fire")
    with tempfile.TemporaryDirectory(prefix="safecore-cfast-") as name:
        folder = Path(name)
        (folder / "fire.in").write_text(cfast_input(design, enclosure, easing), encoding="ascii")
        status = _watch(program, folder, design.burn_s, progress)
        log = _text(folder / "fire.log")
        if status or "Normal exit" not in log:
            lines = [line.strip() for line in (log + _text(folder / "errors.txt")).splitlines()]
            said = [line for line in lines if re.search("error|severe|stop", line, re.IGNORECASE)]
            raise CfastError(
                f"CFAST failed, with status {status}: {' '.join(said[:3]) or 'it gave no cause'}"
            )
        air = read_cfast(folder / "fire_compartments.csv", design.building)
    if air.end_s < design.burn_s:
        raise CfastError(f"CFAST stopped at {air.end_s:,.0f} s of {design.burn_s:,}; {_REMEDY}")
    places = [each.place for each in enclosure.compartments]
    sprinkled_s = {places[int(number) - 1]: float(at_s) for at_s, number in _SPRINKLED.findall(log)}
    revision = re.search(r"(?:Revision|Version) +: +(\S+)", log)
    made_by = f"The fire was computed by {revision[1] if revision else 'CFAST'}.{EASINGS[easing]}"
    layer_m, upper, lower = (each[: design.burn_s + 1] for each in (air.layer_m, air.upper, air.lower))
    return Air(air.places, air.step_s, layer_m, upper, lower, (made_by,), sprinkled_s)


def _text(path: Path) -> str:
    return path.read_text(encoding="ascii", errors="replace") if path.exists() else ""


def _watch(program: str, folder: Path, burn_s: int, progress: Progress) -> int:
    """Wait for CFAST's exit status. It is stopped if it stalls, or if the wait is interrupted."""
    output, reached_s, size, moved = folder / "fire_compartments.csv", 0, 0, time.monotonic()
    with (folder / "errors.txt").open("wb") as errors:
        process = subprocess.Popen(
            [program, "fire.in"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_LOOK_S)
            if output.exists() and output.stat().st_size > size:
                size, moved = output.stat().st_size, time.monotonic()
                if status := re.search(r"T = +(\d\.\d+E[-+]\d+)", _text(folder / "fire.status")):
                    reached_s = min(int(float(status[1])), burn_s)
            progress("Running CFAST", reached_s, burn_s)
            if time.monotonic() - moved > STALLED_S:
                raise StallError(f"CFAST stalled near {reached_s:,} s of the fire's {burn_s:,}; {_REMEDY}")
    finally:
        process.kill()
        process.wait()
