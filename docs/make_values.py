"""Print docs/values.md from the code."""

from itertools import groupby

from specs.provenance import VALUES

print("""# Values

Every value of the method, under the `default` policy. The paper's tables are not public, so where one
held a value we chose it. `make docs` writes this page from `specs/provenance.py`; a
[policy file](policy.md) can change the thresholds, timers, weights and triggers.""")
for topic, values in groupby(VALUES, key=lambda value: value.topic):
    print(f"\n## {topic}\n\n| Name | Value | Source | Reason |\n|---|---|---|---|")
    for value in values:
        print(f"| {value.name} | {value.value} | {value.source} | {value.reason} |")
