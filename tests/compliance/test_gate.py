import json
import shlex
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import yaml
from typer.testing import CliRunner

from buildings import save_building
from compliance.egress.single_fire import single_fires
from compliance.gate import layout, output
from compliance.gate.baseline import save_baseline
from compliance.gate.building import Request, gate_building
from compliance.gate.proofs import gate_proof
from compliance.gate.scenarios import Limits
from safecore import InputError, Space
from safecore_cli.main import app
from tests.compliance.staging import building, random_building, staged_proof
from tests.conftest import ROOT

RING = "office-hall hall-west hall-east:9m west-outdoors east-outdoors"


@pytest.fixture
def gate(tmp_path):
    """Gate a building; any option given as text is first written to a file."""

    def run(plan, save=False, **options):
        save_building(plan, tmp_path / "building.json")
        for name, suffix in (("policy", "yaml"), ("sensor_map", "csv"), ("occupants", "csv")):
            if name in options:
                path = tmp_path / f"{name}.{suffix}"
                path.write_text(options[name])
                options[name] = str(path) if name == "policy" else path
        baseline = tmp_path / "baseline.json"
        against = baseline if baseline.exists() and not save else None
        result, state = gate_building(Request(tmp_path / "building.json", baseline=against, **options))
        if save:
            save_baseline(state, baseline)
        return result

    return run


@pytest.fixture
def example(tmp_path):
    shutil.copytree(ROOT / "examples" / "ci", tmp_path, dirs_exist_ok=True)
    return tmp_path


def failures(result):
    return {check.name: check for check in result.checks if result.fails(check)}


def named(result, name):
    return next(check for check in result.checks if check.name == name)


def test_room_behind_a_locked_door_fails_but_a_shaft_does_not(gate):
    result = gate(building("a-outdoors b-a:locked shaft-a:locked", shaft={"unoccupied": True}))
    assert not result.passed
    assert failures(result)["A way out"].details == ["b"]


def test_single_point_of_failure_is_shown_without_failing(gate):
    result = gate(building(RING))
    assert result.passed
    assert named(result, "Single points of failure").data == {
        "fires": [{"fire": "hall", "count": 1, "cut_off": ["office"]}]
    }


def test_lists_of_who_is_cut_off_stop_growing_but_their_counts_stay_true(gate, monkeypatch):
    monkeypatch.setattr(layout, "MOST_NAMES", 100)
    result = gate(building("r0-outdoors " + " ".join(f"r{n + 1}-r{n}" for n in range(40))))
    worst = named(result, "Single points of failure").data["fires"][0]
    assert (worst["count"], len(worst["cut_off"])) == (40, 15)


def test_wheelchair_user_upstairs_fails(gate):
    plan = building("up-down:stair down-outdoors", up={"floor": 1})
    result = gate(plan, occupants="id,space,step_free\nAna,up,yes\nBo,up,no\n")
    assert failures(result)["A way out for each occupant"].data == {"occupants": ["Ana"]}
    assert named(result, "Occupants cut off by one fire").data["fires"][0]["cut_off"] == ["Bo"]


@pytest.mark.parametrize(
    ("reason", "passed"), [("", False), (", reason: ' '", False), (", reason: Oven", True)]
)
def test_raised_threshold_needs_a_reason(gate, reason, passed):
    assert gate(building(RING), policy=f"spaces: {{office: {{fire_on: 0.2{reason}}}}}").passed is passed


def test_headcount_sensor_does_not_monitor_an_escape_route(gate):
    sensors = "sensor,space,quantity,unit\n1,hall,headcount,\n2,west,smoke,index\n"
    check = named(gate(building(RING), sensor_map=sensors), "Unmonitored escape routes")
    assert check.details == ["hall, a single point of failure"]


def test_what_is_not_assessable_never_shows_as_passed_and_fails_when_strict(gate):
    plan = building("room-outdoors", room={"use": "boiler"})
    result = gate(plan, rules=["adb"])
    assert result.passed and "not assessable" in result.headline
    case = ElementTree.fromstring(output.to_junit(result)).find(".//*[@name='Number of exits from a room']")
    assert case.find("skipped") is not None
    assert not gate(plan, rules=["adb"], strict=True).passed


@pytest.mark.parametrize(
    ("links", "spaces", "worse"),
    [
        (RING, {}, {}),
        (RING + " office-outdoors", {}, {}),
        (RING.replace("office-hall", "hall-office"), {}, {}),
        (RING.replace("9m", "9m:locked"), {}, {"Links": "east hall", "Single fires": "hall office"}),
        (RING.replace("9m", "9m:0.8w"), {}, {"Links": "east hall"}),
        (RING.replace("office-hall", "office-hall:6m"), {}, {"Distance to outdoors": "office"}),
        (
            RING.replace("office-hall", "office-hall:stair"),
            {},
            {"Step-free ways out": "office", "Protection": "office"},
        ),
        (RING + " new-office", {}, {"Single fires": "new", "Load on the exits": "new"}),
        (RING, {"office": {"unoccupied": True}}, {"Spaces checked": "office"}),
    ],
)
def test_baseline_fails_on_exactly_what_is_worse(gate, links, spaces, worse):
    gate(building(RING), save=True)
    found = failures(gate(building(links, **spaces)))
    assert {name: " ".join(check.data["spaces"]) for name, check in found.items()} == worse


def test_locking_one_of_two_doors_side_by_side_is_worse(gate):
    gate(building("a-outdoors a-outdoors"), save=True)
    (check,) = failures(gate(building("a-outdoors a-outdoors:locked"))).values()
    assert check.details == ["a-outdoors', from a to outdoors, is locked"]


def test_lost_refuge_and_sprinklers_are_worse(gate):
    gate(building(RING, sprinklered=True, west={"refuge": True}), save=True)
    (check,) = failures(gate(building(RING))).values()
    assert check.details == ["The building is no longer sprinklered", "west is no longer a refuge"]


def test_cutting_a_room_into_parts_does_not_drop_it_from_the_checks(gate):
    gate(building("hall-outdoors", hall={"area_cm2": 400_000}), save=True)
    plan = building("a-b a-outdoors", a={"part_of": "hall"}, b={"part_of": "hall"})
    assert gate(replace(plan, spaces=(*plan.spaces, Space("hall")))).passed


def test_no_newly_cut_off_space_escapes_the_baseline(gate):
    def pairs(plan):
        fires = single_fires(plan)
        return {(fire, p.space) for fire in fires.spans for p in fires.cut_off(fire)}

    seen = 0
    for seed in range(75):
        old = random_building(seed)
        new = replace(old, links=tuple(replace(k, locked=n % 7 == 3) for n, k in enumerate(old.links)))
        trapped = {position.space for position in single_fires(old).no_way_out}
        whole = {space.id: space.whole for space in old.spaces}
        expected = sorted({whole[space] for _, space in pairs(new) - pairs(old) if space not in trapped})
        gate(old, save=True)
        assert named(gate(new), "Single fires").data["spaces"] == expected, seed
        seen += len(expected)
    assert seen > 30


def test_lost_sensor_weaker_policy_and_dropped_option_are_all_worse(gate):
    head = "sensor,space,quantity,unit\n1,hall,smoke,index\n"
    gate(building(RING), save=True, sensor_map=head + "2,office,smoke,index\n")
    policy = "hold_s: 10\nspaces: {office: {fire_on: 0.2, reason: Oven}}"
    found = failures(gate(building(RING), sensor_map=head, policy=policy))
    assert found["Sensors"].details == ["office has lost its smoke sensor 2"]
    assert found["Policy"].details == [
        "office: fire_on is 0.2, was 0.14",
        "A hazard clears after 10 s, was 60 s",
    ]
    assert "--map" in failures(gate(building(RING)))["Sensors"].summary


def test_scenario_is_held_to_its_limits_and_to_the_baseline(example):
    def run(limits, **options):
        scenarios = [str(example / "fire.yaml")]
        return gate_building(
            Request(example / "building.yaml", scenarios=scenarios, limits=limits, **options)
        )

    result, state = run(Limits(120, 0))
    assert result.passed
    assert set(failures(run(Limits(20, 0))[0])) == {"Clearance time"}
    save_baseline(state, example / "baseline.json")
    with (example / "fire.yaml").open("a") as file:
        file.write("  - {space: east-stair-0, kind: smoke}\n  - {space: '101', kind: fire}\n")
    found = failures(run(Limits(10_000, 0), baseline=example / "baseline.json")[0])
    assert set(found) == {"Clearance time", "People exposed", "Scenario fire"}
    assert "never clears" in found["Clearance time"].summary


def test_scenario_of_another_building_is_refused(gate):
    with pytest.raises(InputError, match="not the one given"):
        gate(building(RING), scenarios=["1"])


def test_names_stay_text_in_every_output(gate):
    name = "x | <img src=a> [b](c) @all\n::error::y \x1b[2J" + " ::stop" * 40
    result = gate(building("a-outdoors b-a:locked", b={"name": name}))
    lines = [*output.to_text(result)]
    assert not any(line.lstrip().startswith("::") or "\n" in line or "\x1b" in line for line in lines)
    assert r"x \| \<img src=a\> \[b\](c) \@all" in output.to_markdown(result)
    assert "<img src=a>" in ElementTree.fromstring(output.to_junit(result)).find(".//failure").text


@pytest.mark.parametrize("result", ["fail", "not run", "absent"])
def test_proof_that_did_not_pass_fails_the_gate(result):
    assert gate_proof(staged_proof()).passed
    assert set(failures(gate_proof(staged_proof(R4=result)))) == {"R4"}


@pytest.mark.parametrize(("result", "status"), [("pass", 0), ("not run", 1)])
def test_gate_with_no_building_runs_the_proofs(monkeypatch, result, status):
    monkeypatch.setattr("specs.prove", lambda progress: staged_proof(R1=result))
    assert CliRunner().invoke(app, ["gate"]).exit_code == status


def test_saved_proof_of_other_source_is_refused(safecore, tmp_path):
    (tmp_path / "ours.json").write_text(staged_proof(R1="fail").to_json())
    (tmp_path / "other.json").write_text(replace(staged_proof(), source_digest="0" * 64).to_json())
    assert safecore("gate", "--proof", "ours.json").returncode == 1
    refused = safecore("gate", "--proof", "other.json")
    assert refused.returncode == 2 and "the installed source is" in refused.stderr


@pytest.mark.slow
def test_documented_workflow_fails_when_a_door_is_locked(safecore, example):
    steps = yaml.safe_load((example / "workflow.yml").read_text())["jobs"]["gate"]["steps"]
    (command,) = (step["run"] for step in steps if step.get("name") == "Gate")
    arguments = shlex.split(command.replace("$GITHUB_STEP_SUMMARY", "summary.md"))[1:]
    assert safecore(*arguments).returncode == 0
    model, accepted = example / "building.yaml", (example / "baseline.json").read_bytes()
    model.write_text(model.read_text().replace("id: east-door-1,", "id: east-door-1, locked: true,"))
    ran = safecore(*arguments, "--save-baseline", "baseline.json", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["passed"]) == (1, False)
    assert (
        "would now also cut off 101 (Accounts), 102 (Design studio)" in (example / "summary.md").read_text()
    )
    assert int(ElementTree.parse(example / "gate.xml").getroot().get("failures")) >= 3
    assert (example / "baseline.json").read_bytes() == accepted


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("building.yaml --junit building.yaml", "overwrite"),
        ("building.yaml --save-baseline fire.yaml", "is not a baseline"),
        ("building.yaml --baseline fire.yaml", "--save-baseline"),
        ("building.yaml --max-exposed 0", "needs a --scenario"),
        ("building.yaml --scenario fire.yaml --max-clearance-s nan", "above zero"),
        ("building.yaml --scenario fire.yaml --max-chance-of-harm 5", "0.05 or 5%"),
        ("--rules adb", "name one"),
    ],
)
def test_slip_on_the_command_line_loses_nothing(safecore, example, arguments, cause):
    before = {path: path.read_bytes() for path in example.iterdir()}
    ran = safecore("gate", *arguments.split())
    assert ran.returncode == 2 and cause in ran.stderr
    assert {path: path.read_bytes() for path in example.iterdir()} == before


def test_space_in_parts_counts_once_among_those_cut_off(gate):
    plan = building("a-b b-hall hall-outdoors", a={"part_of": "long"}, b={"part_of": "long"})
    check = named(gate(plan), "Single points of failure")
    assert check.summary.endswith("cuts off 1 of 2 spaces.")
    assert check.data["fires"] == [{"fire": "hall", "count": 1, "cut_off": ["long"]}]


def test_strict_fails_an_escape_route_that_has_no_detector(gate):
    def passed(quantity, strict):
        sensors = f"sensor,space,quantity\n1,hall,{quantity}\n2,west,smoke_alarm\n"
        return gate(building(RING), sensor_map=sensors, strict=strict).passed

    assert [passed("smoke_alarm", True), passed("co2", True), passed("co2", False)] == [True, False, True]


def test_what_a_pack_leaves_out_or_cannot_measure_stands_beside_the_verdict(gate):
    headline = gate(building("room-outdoors", room={"use": "boiler"}), rules=["adb"]).headline
    assert "Not assessable: Number of exits from a room;" in headline
    assert "leaves out: dwellings" in headline and "unconfirmed" in headline


DESIGN_FIRE = """
building: building.json
occupants: {count: 5, spaces: [office]}
fire: {space: west, growth: fast}
doors_open: open
pre_movement: {low_s: 150, after: start}
"""


def test_duller_sensors_do_not_make_a_fire_harmless(gate, tmp_path):
    (tmp_path / "fire.yaml").write_text(DESIGN_FIRE)
    options = {"scenarios": [str(tmp_path / "fire.yaml")], "limits": Limits(exposed=0, harmed=0)}
    lax = "thresholds: {smoke_on: 0.8, smoke_off: 0.7, fire_on: 0.5, fire_off: 0.4, reason: Toast}"
    assert set(failures(gate(building(RING), policy=lax, **options))) == {"People exposed", "People harmed"}


def test_design_fire_is_sensed_by_the_gate_s_map_and_not_by_assumed_sensors(gate, tmp_path):
    (tmp_path / "fire.yaml").write_text(DESIGN_FIRE)

    def said(**options):
        result = gate(building(RING), scenarios=[str(tmp_path / "fire.yaml")], **options)
        return " ".join(check.summary for check in result.checks if check.name == "Assumed")

    assert "places no sensors" in said()
    assert "places no sensors" not in said(sensor_map="sensor,space,quantity,unit\n1,hall,smoke,index\n")


def test_scenario_without_a_fire_does_not_pass_a_limit_on_exposure(gate, tmp_path):
    (tmp_path / "drill.yaml").write_text("building: building.json\noccupants: {count: 2}")
    result = gate(building(RING), scenarios=[str(tmp_path / "drill.yaml")], limits=Limits(exposed=0))
    assert named(result, "People exposed").status == "not assessable"


def test_chance_of_harm_passes_only_when_its_whole_interval_does(gate, tmp_path):
    def check(waiting_s, limit):
        scenario = f"building: building.json\noccupants: {{count: 2}}\npre_movement: {{low_s: {waiting_s}}}\n"
        (tmp_path / "fire.yaml").write_text(scenario + "duration_s: 600")
        limits = Limits(chance_of_harm=limit, fires=8)
        result = gate(building("room-outdoors"), scenarios=[str(tmp_path / "fire.yaml")], limits=limits)
        return named(result, "Chance of harm")

    prompt, too_few, slow = check(0, 0.4), check(0, 0.05), check(900, 0.4)
    assert (prompt.status, prompt.data["harmful"]) == ("pass", 0)
    assert too_few.status == "fail" and "--fires 72 or more" in too_few.summary
    assert slow.status == "fail" and slow.data["harmful"] == 8
