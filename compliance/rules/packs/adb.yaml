format: 1
name: adb
title: Approved Document B (England), volume 2, 2019, requirement B1
scope: >-
  Offices, shops, schools, halls and stores of normal hazard, evacuated all at once. It holds a basement with one
  stair to the same 11 m as an upper floor. No limit was compared with the document's own text.
left_out:
  - dwellings, institutions and industry
  - fire resistance and protected lobbies
  - seating in rows
  - inner rooms
  - the 45-degree rule outside rooms
  - refuges
  - final exits shared by a stair and the ground floor
  - phased evacuation
uses:  # Table D1. It has no factor for a classroom: give it a `load`.
  office: {m2_per_person: 6, also: [business]}
  classroom: {m2_per_person: null, also: [school]}
  reading room: {m2_per_person: 1, also: [reading]}
  library: {m2_per_person: 7, also: [stacks, kitchen]}
  meeting room: {m2_per_person: 1, also: [dining, restaurant, assembly with tables]}
  assembly: {m2_per_person: 0.5, also: [assembly hall, assembly with chairs, assembly standing]}
  shop: {m2_per_person: 2}
  storage: {m2_per_person: 30, also: [store]}
rules:
  - id: room-exits
    title: Number of exits from a room
    clause: Table 2.2
    source: &second-hand >-
      At second hand: the document's tables as transcribed in the public source code of BIMDesigner
      (HorizontalEscape.cs and VerticalEscape.cs).
    measure: room_exits
    limits: &exits
      - {up_to_people: 60, limit: 1}
      - {up_to_people: 600, limit: 2}
      - {limit: 3}
  - id: storey-exits
    title: Number of exits from a storey
    clause: Table 2.2
    source: *second-hand
    measure: storey_exits
    limits: *exits
  - id: exit-angle
    title: Angle between a room's exits
    clause: "2.10"
    source: *second-hand
    measure: exit_angle
    limits:
      - {up_to_people: 60, limit: null}
      - {limit: 45, or_else: that corner has one direction only; check its distance on the drawing}
  - id: single-stair
    title: Height of a storey with one stair
    clause: "3.3"
    source: *second-hand
    measure: single_stair
    limits:
      - {limit: 11}
  - id: travel
    title: Travel distance to the nearest storey exit
    clause: Table 2.1
    source: *second-hand
    measure: travel
    limits:
      - {uses: &listed [office, classroom, reading room, library, meeting room, assembly, shop, storage], limit: 45}
  - id: single-direction
    title: Travel distance in one direction only, as in a dead end
    clause: Table 2.1
    source: *second-hand
    measure: single_direction
    limits:
      - {uses: [storage], limit: 25}
      - {uses: *listed, limit: 18}
  - id: exit-width
    title: Least width of every door on a way out
    clause: Table 2.3
    source: *second-hand
    measure: door_width
    limits:
      - {limit: 0.75}
  - id: stair-width
    title: Least width of a stair
    clause: Table 3.1
    source: *second-hand
    measure: stair_width
    limits:
      - {up_to_people: 50, limit: 0.8}
      - {uses: [assembly], limit: 1.1}
      - {limit: 0.8}
  - id: open-stairs
    title: Storeys joined by an open escape stair
    clause: "3.23"
    source: *second-hand
    measure: open_stair
    limits:
      - {up_to_floor: 1, limit: 1, or_else: an open stair is allowed in small premises; check section 4}
      - {limit: 1}
  - id: room-capacity
    title: Capacity of a room's exits, less the largest
    clause: 2.21, Table 2.3
    source: *second-hand
    measure: room_capacity
    discount_widest: true
    limits: &doors
      - {limit: 0.75, up_to_people: 60}
      - {limit: 0.85, up_to_people: 110}
      - {limit: 1.05, up_to_people: 220}
      - {limit: 1.1, mm_per_person: 5}
    stair_limits: &stairs  # From 1.1 m: 200w + 50(w - 0.3)(n - 1).
      - {limit: 0.8, up_to_people: 50}
      - {limit: 1, up_to_people: 150, further_floors: {people: 40}}
      - {limit: 1.1, mm_per_person: 5, further_floors: {mm_per_person: 20, less_mm: 300}}
  - id: exit-capacity
    title: Capacity of a storey's exits, less the largest
    clause: 2.21, Table 2.3
    source: *second-hand
    measure: exit_capacity
    discount_widest: true
    limits: *doors
    stair_limits: *stairs
  - id: route-capacity
    title: Capacity of every door and stair on the way
    clause: Tables 2.3, 3.1 and 3.2
    source: *second-hand
    measure: route_capacity
    limits: *doors
    stair_limits: *stairs
  - id: stair-capacity
    title: Capacity of the stairs for all the storeys that they serve, less the largest
    clause: 3.14, 3.18, Tables 3.1 and 3.2
    source: *second-hand
    measure: stair_capacity
    discount_widest: true
    limits: *stairs
  - id: lifts
    title: No ordinary lift as a means of escape
    clause: Section 5
    source: safecore's own rule, which never routes by lift. The clause was not read.
    measure: lift_reliance
    limits:
      - {limit: 0}
