"""The README's and the manual's examples run as they are printed, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_blocks(page, language, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M))
    command = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*command, script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert script
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_readme_plans_routes_through_the_library(tmp_path):
    first, second = run_blocks("README.md", "python", tmp_path).splitlines()
    assert first.startswith("P1 leaves by")
    assert first.endswith("outdoors")
    assert "1-stair-W" not in first
    assert second == "P2 has no safe route and should wait in 2-stair-E"


@pytest.mark.slow
def test_readme_commands_explain_a_route(tmp_path):
    assert "against a threshold" in run_blocks("README.md", "sh", tmp_path)


def test_api_page(tmp_path):
    run_blocks("docs/api.md", "python", tmp_path)
    assert (tmp_path / "annex.db").is_file()


@pytest.mark.slow
def test_tutorial(tmp_path):
    assert "S2 read 18 %/m" in run_blocks("docs/tutorial.md", "sh", tmp_path)
    assert (tmp_path / "report" / "report.pdf").is_file()


def test_values_page_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs" / "make_values.py"], text=True)
    assert (ROOT / "docs" / "values.md").read_text() == made


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
