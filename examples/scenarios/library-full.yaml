# A full library by load factor, with a design fire, imperfect sensors and a delay after the alarm.
name: Library, full
building: ../../sim/scenarios/buildings/library.yaml
occupants:
  - {m2_per_person: 5}
  - {count: 3, spaces: [south-reading-0], step_free: true, mobility: 0.6}
fire: {space: east-stacks-1, growth: medium}
detectors: {quantities: [smoke, temperature]}
sensing: {noise: 0.05, delay_s: 5, failure_share: 0.05}
pre_movement: {low_s: 30, high_s: 90, awake: true}
jitter: 0.2
seed: 1
