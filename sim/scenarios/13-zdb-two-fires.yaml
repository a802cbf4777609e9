description: Group C. ZDB stand-in, 120 people, two fires, each beside a stair.
building: buildings/zdb-stand-in.ifczip
occupants:
  - {count: 120}
fire:
  - {space: 1.13, growth: fast}
  - {space: 2.19, growth: medium, start_s: 30}
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
