PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Last, so that a CFAST of your own comes before the one that is installed for the tests.
export PATH := $(PATH):$(CURDIR)/$(BIN)

.PHONY: demo test quick lint mutants bench docs

$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --constraint requirements-dev.txt --editable '.[dev]'
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint
	$(BIN)/pytest -q -n 2 -m 'not slow'
	$(BIN)/safecore prove --only R23 --only R24 --only branches.all_are_run --junit build/prove.xml

test: lint
	$(BIN)/pytest -q -n 2
	$(BIN)/safecore prove $(if $(SAFECORE_REQUIRE_ALL),,--allow-no-prover) --junit build/prove.xml

mutants: $(INSTALLED)
	$(BIN)/safecore prove --mutants --junit build/prove.xml

OFFICE := examples/office

demo: $(INSTALLED)
	mkdir -p out/demo
	$(BIN)/safecore import $(OFFICE)/office.ifczip -o out/demo/office.json
	$(BIN)/safecore run out/demo/office.json --sensors $(OFFICE)/fire.csv --map $(OFFICE)/sensors.csv \
		--occupants $(OFFICE)/occupants.csv --db out/demo/office.db
	$(BIN)/safecore audit why out/demo/office.db --occupant P4 --at 175
	$(BIN)/safecore audit verify out/demo/office.db
	$(BIN)/safecore report out/demo/office.db -o out/demo/report --rules adb --use office
	$(BIN)/safecore view out/demo/office.db -o out/demo/viewer.html
	@echo
	@echo "The report is out/demo/report/report.html (and report.pdf). The viewer is out/demo/viewer.html."

docs: $(INSTALLED)
	$(BIN)/python docs/make_values.py > docs/values.md
	$(BIN)/python -m buildings.schemas docs/schemas

BENCHMARKS := planning clearance harm forecast scale commands inputs record record_size live ifc_import simulation fire \
	studies gate pages

bench: $(INSTALLED)
	@for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || exit; done
