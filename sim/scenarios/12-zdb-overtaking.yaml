description: Group C. ZDB stand-in, 96 people, an ultra-fast fire that overtakes people.
building: buildings/zdb-stand-in.ifczip
occupants:
  - {count: 96}
fire: {space: 3.17, growth: ultra-fast}
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
