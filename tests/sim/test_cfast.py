import csv
import shutil
from dataclasses import replace

import pytest

from buildings import load_building
from safecore import InputError
from sim import DesignFire, Fire, Ignition, Tenability, load_scenario, simulate
from sim.fire import cfast
from sim.fire.air import CO, HCN, HEAT, SMOKE
from sim.fire.cfast_output import read_cfast
from sim.fire.design_fire import Fuel
from sim.fire.truth import Truth
from sim.topology import topology_of
from tests.sim.staging import TWO_WAYS

needs_cfast = pytest.mark.skipif(shutil.which("cfast") is None, reason="CFAST is not on the PATH")
SHORT = DesignFire(TWO_WAYS, (Ignition("room", "fast"),), 150, model="cfast")
OUTPUT = """Time,ULT_1,LLT_1,HGT_1,ULOD_1,LLOD_1,ULCO_1
Simulation Time,a,b,c,d,e,f
Time,hall,hall,hall,hall,hall,hall
s,C,C,m,1/m,1/m,mol %
0,20,20,3,0,0,0
100,50,20,1,1,0,0.1
"""


def lost_s(air, plan=TWO_WAYS):
    return {
        s.place: s.start_s for s in reversed(Truth(Fire(model=air), topology_of(plan), Tenability()).spans)
    }


@needs_cfast
def test_the_built_in_fire_is_close_to_cfast_and_not_much_later():
    theirs, ours = (lost_s(Fire(model=replace(SHORT, model=model)).air()) for model in ("cfast", "built-in"))
    assert {"room", "hall"} <= theirs.keys()
    assert all(0.7 < ours[place] / time_s < 1.1 for place, time_s in theirs.items())


@needs_cfast
def test_cfast_takes_stairs_odd_names_shut_doors_sprinklers_and_cyanide(scenario_file):
    path = scenario_file("occupants: {count: 2}")
    annex = path.with_name("annex.yaml")
    annex.write_text(
        annex.read_text().replace("id: hall", 'id: "l\'hall, é"').replace(": hall", ': "l\'hall, é"')
    )
    building = load_building(annex)
    design = DesignFire(
        building, (Ignition("l'hall, é", "fast"),), 150, 0.5, (("a", 0),), Fuel(hcn_yield=0.01)
    )
    air = cfast.run_cfast(replace(design, sprinklers=True))
    smoke = dict(zip(air.places, air.upper[-1, :, SMOKE], strict=True))
    assert smoke["1.1"] > 0.3
    assert smoke.get("1.10", 0) == 0
    assert air.upper[..., HCN].max() > 1
    assert 40 < air.sprinkled_s["l'hall, é"] < 150


@needs_cfast
def test_spaces_beyond_cfasts_compartments_are_not_taken_to_be_clear():
    air = cfast.run_cfast(replace(SHORT, burn_s=200, cfast_compartments=2))
    assert "2 compartments nearest the fire, of 4" in air.notes[-1]
    assert "near" in lost_s(air)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "no 'cfast' on the PATH"),
        ("echo '***Error: bad vent' > fire.log; exit 1", "status 1: .*bad vent"),
        ("exit 0", "CFAST failed"),
        ("exec /bin/sleep 60", "stalled"),
        (
            f"echo 'Normal exit' > fire.log; printf '%s' '{OUTPUT}' > fire_compartments.csv",
            "stopped at 100 s",
        ),
    ],
)
def test_a_run_that_does_not_end_well_is_an_error(script, message, tmp_path, monkeypatch):
    if script:
        (tmp_path / "cfast").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "cfast").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    if message == "stalled":
        monkeypatch.setattr(cfast, "STALLED_S", 0.3)
    with pytest.raises(InputError, match=message):
        cfast.run_cfast(SHORT)


@needs_cfast
@pytest.mark.parametrize(
    ("works", "said"), [("FLOOR_MATL_ID = 'GYPSUM'", "floors"), ("SHAFT", "single layer")]
)
def test_a_stall_is_tried_again_in_an_easier_form_and_says_so(works, said, scenario_file, monkeypatch):
    watch = cfast._watch

    def stalling(program, folder, *rest):
        if works not in (folder / "fire.in").read_text():
            raise cfast.StallError
        return watch(program, folder, *rest)

    monkeypatch.setattr(cfast, "_watch", stalling)
    annex = load_building(scenario_file("").with_name("annex.yaml"))
    air = cfast.run_cfast(DesignFire(annex, (Ignition("hall", "fast"),), 120))
    assert said in air.notes[0]
    assert lost_s(air, annex)["hall"] < 60


def test_cfast_7s_output_is_the_fire_with_no_map(scenario_file):
    path = scenario_file("occupants: {count: 1}\ncfast_output: out.csv\npre_movement: {low_s: 200}")
    path.with_name("out.csv").write_text(OUTPUT)
    scenario = load_scenario(path)
    assert scenario.fire.air().upper[-1, 0, [HEAT, SMOKE, CO]] == pytest.approx([50, 2.3026, 1000], rel=1e-4)
    result = simulate(scenario)
    assert [m.aset_s for m in result.margins if m.space == "hall"] == [51]
    assert (result.harmed, result.trace.end_s) == (1, 100)
    assert all(words in " ".join(result.notes) for words in ("leaves out 3", "ends at 100 s"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Time,hall,hall,hall,hall,hall,hall", "Time" + ",hal" * 6, "did you mean 'hall'.*'compartments'"),
        (",0,0.1\n", "", "line 6: the row is cut short"),
        ("100,50", "100,NaN", "line 6"),
        ("1/m,1/m", "%/m,1/m", "ULOD_1 is in"),
        ("LLOD_1", "X", "no LLOD column"),
    ],
)
def test_output_that_could_hide_smoke_is_refused(old, new, message, tmp_path):
    (tmp_path / "out.csv").write_text(OUTPUT.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_cfast(tmp_path / "out.csv", TWO_WAYS)


@pytest.mark.slow
def test_fdss_devices_come_back_as_the_fire_and_probes_raise_no_alarm(safecore, tmp_path):
    room = "{id: hall, area_m2: 24, height_m: 3, footprint: [[0, 0], [6, 0], [6, 4], [0, 4]]}"
    door = "{id: out, from: hall, to: outdoors, length_m: 3, width_m: 1}"
    (tmp_path / "b.yaml").write_text(f"name: B\nspaces: [{room}]\nlinks: [{door}]")
    common = "building: b.yaml\noccupants: {count: 1}\npre_movement: {low_s: 100}\n"
    (tmp_path / "s.yaml").write_text(common + "detectors: {quantities: smoke_alarm}")
    done = safecore("study", "fds", "s.yaml")
    lines = (tmp_path / "fds" / "devices.fds").read_text().splitlines()
    assert lines[1] == "&DEVC ID='AIR-hall-smoke', XYZ=3.00,2.00,2.00, QUANTITY='EXTINCTION COEFFICIENT' /"
    assert "XYZ=3.00,2.00,2.90" in lines[-1]
    with (tmp_path / "CHID_devc.csv").open("w", newline="") as file:
        file.write("s,C,1/m,mol/mol,mol/mol,mol/mol,1/m\n")
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["Time", *(line.split("'")[1] for line in lines)])
        for time_s, head, ceiling in ((0, 0, 0), (10, 0.2, 0), (20, 0.2, 2), (30, 0.4, 2)):
            writer.writerow([time_s, 20, head, 0, 0.0004, 0.207, ceiling])
    (tmp_path / "back.yaml").write_text(common + done.stdout.split("\n\n")[-1])
    result = simulate(load_scenario(tmp_path / "back.yaml"))
    assert (result.alarm_s, result.margins[0].aset_s) == (20, 30)
