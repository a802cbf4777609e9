# The example office with its own sensors, for `safecore sim`, `study fires`, `study sensors` and `study report`.
name: Office, working day
description: A fire in a first-floor office while the building is in use.
building: ../office/office.ifczip
occupants:
  - {count: 300}
map: ../office/sensors.csv
fire: {space: 102, growth: medium, peak_kw: 2500}
pre_movement: {low_s: 30, high_s: 90, awake: true, call_s: 120}
jitter: 0.2
