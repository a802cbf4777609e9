description: Group C. ZDB stand-in, 80 people, 6 exits, an office fire held behind shut doors.
building: buildings/zdb-stand-in.ifczip
occupants:
  - {count: 80}
fire: {space: 2.04, growth: medium}
doors_open: 0.1
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
