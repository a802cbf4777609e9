description: Group B. Library stand-in, 64 people, a fast fire in the stacks that spreads over three floors.
building: buildings/library.yaml
occupants:
  - {count: 64}
fire:
  - {space: north-stacks-0, growth: fast}
  - {space: north-stacks-1, growth: fast, start_s: 40}
  - {space: north-stacks-2, growth: fast, start_s: 80}
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
