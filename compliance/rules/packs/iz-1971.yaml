format: 1
name: iz-1971
title: Наредба № Iз-1971 (Bulgaria), 2009, as amended in 2024, chapter 7
scope: >-
  Classes Ф1 to Ф4. It is stricter than the regulation in taking every basement to be wholly underground, in
  counting stairs towards an office floor's area, in measuring travel on down an open stair, and in failing a
  single stair past 25 m, up or down, though above that height Art. 319 governs the stairs. That no route
  passes through fire or smoke is a matter for the proofs and the record. A language model compared the limits
  with the text; no fire engineer has.
left_out:
  - class Ф5
  - buildings over 25 m
  - fire resistance
  - inner rooms
  - revolving and sliding doors
  - final exits shared by a stair and the ground floor
  - the spacing of exits in Art. 45(10)
  - the calculated evacuation time
uses:  # Art. 36, table 8. It has no factor for a classroom, whose seats count: give it a `load`.
  office: {m2_per_person: 5, gross: true, also: [business, laboratory, workshop, офис]}
  library: {m2_per_person: 7, also: [reading room, reading, stacks, kitchen, библиотека, читалня]}
  dining: {m2_per_person: 1, also: [restaurant]}
  storage: {m2_per_person: 30, also: [store, склад]}
rules:
  - id: room-exits
    title: Number of exits from a room
    clause: Art. 41(2), (5)
    source: &text >-
      The unofficial consolidated text at github.com/Ahelia-Consulting-EOOD/legalize-bg, which includes the
      amendments of State Gazette 91/2024.
    confirmed: true
    measure: room_exits
    limits:
      - {up_to_people: 50, limit: 1}
      - {up_to_people: 800, limit: 2}
      - {limit: 3}
  - id: wide-exits
    title: Exits of 1.2 m from a large room
    clause: Art. 41(2), (5)
    source: *text
    confirmed: true
    measure: room_exits
    least_width_m: 1.2
    limits:
      - {up_to_people: 100, limit: null}
      - {up_to_people: 200, from_exits: 3, limit: null}  # Three of 0.9 m will do.
      - {up_to_people: 800, limit: 2}
      - {limit: 3}
  - id: exit-angle
    title: Angle between a room's exits
    clause: Art. 37(4), (5)
    source: *text
    confirmed: true
    measure: exit_angle
    limits:
      - {up_to_people: 50, limit: null}
      - {limit: 45}
  - id: single-stair
    title: Height of a storey with one stair
    clause: Arts. 45(6), 50(3)
    source: *text
    confirmed: true
    measure: single_stair
    limits:
      - {limit: 25}
  - id: storey-exits
    title: Number of exits from a storey
    clause: Arts. 41(5), 45(6)
    source: *text
    confirmed: true
    measure: storey_exits
    limits:  # Up to 800 people the number follows from the widths and distances.
      - {up_to_people: 800, limit: 1}
      - {limit: 3}
  - id: travel
    title: Length of an escape route
    clause: Art. 44(2), (3)
    source: *text
    confirmed: true
    measure: travel
    room_apart: true
    limits:
      - {limit: 40}
  - id: single-direction
    title: Length of an escape route in one direction only
    clause: Art. 44(2), (3)
    source: *text
    confirmed: true
    measure: single_direction
    room_apart: true
    limits:
      - {limit: 20}
  - id: exit-width
    title: Least width of every door on a way out
    clause: Arts. 41(2), (3), 45(2), (9)
    source: *text
    confirmed: true
    measure: door_width
    limits:
      - {up_to_people: 15, limit: null}
      - {limit: 0.9}
  - id: widest-exit
    title: Greatest width of an exit
    clause: Art. 41(6)
    source: *text
    confirmed: true
    measure: widest_door
    limits:
      - {up_to_people: 50, limit: null}
      - {limit: 2.4}
  - id: stair-width
    title: Least width of a stair
    clause: Art. 45(2), (3)
    source: *text
    confirmed: true
    measure: stair_width
    limits:
      - {up_to_people: 15, limit: 0.9, or_else: chapter 7 sets no least width for 15 people or fewer}
      - {limit: 0.9}
  - id: open-stairs
    title: Storeys joined by an open escape stair
    clause: Art. 47(3)
    source: *text
    confirmed: true
    measure: open_stair
    limits:
      - {limit: 2}
  - id: exit-capacity
    title: Total width of a storey's exits
    clause: Arts. 41(4), 45(1)
    source: *text
    confirmed: true
    measure: exit_capacity
    limits: &widths
      - {limit: 0, up_to_people: 15}
      - {limit: 0.9, mm_per_person: 12}
      - {limit: 0.9, from_floor: 0, mm_per_person: 8}
      - {limit: 1.2, from_floor: 0, up_to_floor: 0, from_room: true, mm_per_person: 6}
  - id: route-capacity
    title: Total width of the doors and stairs on the way, to the final exit
    clause: Arts. 41(4), 45(1), (3), (9)
    source: *text
    confirmed: true
    measure: route_capacity
    limits: *widths
  - id: lifts
    title: No lift among the elements of an escape route
    clause: Art. 34(2)
    source: *text
    confirmed: true
    measure: lift_reliance
    limits:
      - {limit: 0}
