description: Group C. ZDB stand-in, 100 people, a fast fire in the main entrance.
building: buildings/zdb-stand-in.ifczip
occupants:
  - {count: 100}
fire: {space: 0.06, growth: fast}
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
