# A made-up school with no model: outlines and doors as scaled from a plan, in metres.
name: Two-storey school
repeat:
  - {floor: 0, copies: [1]}
spaces:
  - {id: west-stair, kind: stair, rectangle: [0, 4, 3, 10]}
  - {id: corridor, kind: corridor, rectangle: [3, 7, 35, 10]}
  - {id: east-stair, kind: stair, rectangle: [35, 4, 38, 10]}
  - {id: A, use: classroom, load: 30, rectangle: [3, 0, 11, 7]}
  - {id: B, use: classroom, load: 30, rectangle: [11, 0, 19, 7]}
  - {id: C, use: classroom, load: 30, rectangle: [19, 0, 27, 7]}
  - {id: D, use: classroom, load: 30, rectangle: [27, 0, 35, 7]}
  - {id: staff, use: office, footprint: [[14, 10], [24, 10], [24, 13], [19, 13], [19, 16], [14, 16]]}
links:
  - {id: door-A, from: A, to: corridor, width_m: 0.9, position: [4, 7]}
  - {id: door-B, from: B, to: corridor, width_m: 0.9, position: [12, 7]}
  - {id: door-C, from: C, to: corridor, width_m: 0.9, position: [26, 7]}
  - {id: door-D, from: D, to: corridor, width_m: 0.9, position: [34, 7]}
  - {id: staff-door, from: staff, to: corridor, width_m: 0.9}
  - {id: west-door, from: corridor, to: west-stair, width_m: 1.6, self_closing: true}
  - {id: east-door, from: corridor, to: east-stair, width_m: 1.6, self_closing: true}
  - {id: west-steps, from: west-stair, to: west-stair@1, kind: stair, width_m: 1.4}
  - {id: east-steps, from: east-stair, to: east-stair@1, kind: stair, width_m: 1.4}
  - {id: west-exit, from: west-stair, to: outdoors, width_m: 1.6, position: [0, 8.5]}
  - {id: east-exit, from: east-stair, to: outdoors, width_m: 1.6, position: [38, 8.5]}
