format: 1
name: ibc
title: International Building Code, 2018, chapter 10
scope: >-
  Groups A, B, E, M and S at the uses listed. It is stricter than the code in taking no exception but those
  for sprinklers on travel, separation and dead ends. No limit was compared with the code's own text.
left_out:
  - dwellings, institutions and high hazards
  - fire resistance
  - corridor and aisle widths
  - fixed seating
  - door swing and hardware
  - accessible egress
  - storeys that converge on one exit
area_is_least_load: true
uses:  # Table 1004.5, converted from square feet.
  office: {m2_per_person: 13.935, gross: true, also: [business]}
  classroom: {m2_per_person: 1.858, also: [school]}
  reading room: {m2_per_person: 4.645, also: [library, reading]}
  stacks: {m2_per_person: 9.29, gross: true}
  assembly: {m2_per_person: 1.394, densest_m2_per_person: 0.465}  # Any of the next three.
  assembly with tables: {m2_per_person: 1.394, also: [meeting room, dining, restaurant]}
  assembly with chairs: {m2_per_person: 0.65, also: [assembly chairs]}
  assembly standing: {m2_per_person: 0.465, also: [standing]}
  shop: {m2_per_person: 5.574, gross: true, also: [mercantile]}
  storage: {m2_per_person: 27.871, gross: true, also: [store]}
rules:
  - id: room-exits
    title: Number of exits from a room
    clause: 1006.2.1, Table 1006.2.1
    source: &minnesota >-
      Chapter 10 of the Minnesota State Fire Code, which repeats the IBC's, as copied at
      github.com/CaseyJames669/Journeyman-Sprinkler-Fitter-Exam---Minnesota-Edition.
    measure: room_exits
    limits:
      - {up_to_people: 29, limit: 1}
      - {uses: [storage], up_to_people: 49, limit: 2}
      - {uses: &listed [office, classroom, reading room, stacks, assembly, assembly with tables,
          assembly with chairs, assembly standing, shop, storage], up_to_people: 49, limit: 1}
      - {up_to_people: 500, limit: 2}
      - {up_to_people: 1000, limit: 3}
      - {limit: 4}
  - id: storey-exits
    title: Number of exits from a storey
    clause: 1006.3.2, Table 1006.3.3(2) (1006.3.4 from 2021)
    source: *minnesota
    measure: storey_exits
    limits:
      - {from_floor: -1, up_to_floor: 0, up_to_people: 29, limit: 1}
      - {uses: [storage], from_floor: -1, up_to_floor: 0, up_to_people: 49, limit: 2}
      - {uses: *listed, from_floor: -1, up_to_floor: 0, up_to_people: 49, limit: 1}
      - {uses: [office, shop, storage], from_floor: 1, up_to_floor: 1, up_to_people: 29, limit: 1}
      - {up_to_people: 500, limit: 2}
      - {up_to_people: 1000, limit: 3}
      - {limit: 4}
  - id: exit-separation
    title: Distance between exits
    clause: 1007.1.1
    source: *minnesota
    measure: exit_separation
    limits:
      - {up_to_people: 29, limit: null}
      - {up_to_people: 49, limit: 0.5, or_else: it holds only if two exits are required here}
      - {sprinklered: true, limit: 0.3333}
      - {limit: 0.5}
  - id: travel
    title: Exit access travel distance
    clause: 1017.2, Table 1017.2
    source: *minnesota
    measure: travel
    limits:
      - {uses: [office], sprinklered: true, limit: 91.44}
      - {uses: *listed, sprinklered: true, limit: 76.2}
      - {uses: *listed, limit: 60.96}
  - id: single-direction
    title: Common path of egress travel
    clause: 1006.2.1, Table 1006.2.1
    source: *minnesota
    measure: single_direction
    limits:
      - {uses: [office, storage], sprinklered: true, limit: 30.48}
      - {uses: [office, storage], up_to_people: 30, limit: 30.48}
      - {uses: *listed, limit: 22.86}
  - id: dead-ends
    title: Dead-end corridors
    clause: "1020.4"
    source: *minnesota
    measure: dead_end
    limits:
      - {from_floor: -1, up_to_floor: 0, up_to_people: 49, limit: null}
      - {from_floor: 1, up_to_floor: 1, up_to_people: 29, limit: null}
      - {uses: [office, classroom, shop, storage], sprinklered: true, limit: 15.24}
      - {limit: 6.096}
  - id: exit-width
    title: Clear width of every egress door
    clause: 1010.1.1
    source: At second hand, from knowledge/code-compliance.md at github.com/BIM-Ops-Studio/RevitMCPBridge-.
    measure: door_width
    limits:
      - {limit: 0.813}
  - id: stair-width
    title: Least width of a stair
    clause: "1011.2"
    source: >-
      At second hand: 44 in from knowledge/code-compliance.md at github.com/BIM-Ops-Studio/RevitMCPBridge-, and
      36 in from a quotation at businessdocbox.com/amp/84038037-Construction/Chapter-10-means-of-egress.html.
    measure: stair_width
    limits:
      - {up_to_people: 49, limit: 0.914}
      - {limit: 1.118}
  - id: open-stairs
    title: Storeys joined by an open escape stair
    clause: 1006.3.1
    source: *minnesota
    measure: open_stair
    limits:
      - {limit: 2}
  - id: exit-capacity
    title: Capacity of a storey's exits
    clause: 1005.3.1, 1005.3.2
    source: *minnesota
    measure: exit_capacity
    stair_mm_per_person: 7.62
    limits: &per-person
      - {limit: 0, mm_per_person: 5.08}
  - id: route-capacity
    title: Capacity of every door and stair on the way
    clause: 1005.3.1, 1005.3.2
    source: *minnesota
    measure: route_capacity
    stair_mm_per_person: 7.62
    limits: *per-person
  - id: room-exit-lost
    title: Half a room's load can leave without any one exit
    clause: "1005.5"
    source: Second-hand accounts of codes that adopt the IBC. No text of the clause was found.
    measure: room_capacity
    discount_widest: true
    share: 0.5
    stair_mm_per_person: 7.62
    limits: *per-person
  - id: storey-exit-lost
    title: Half a storey's load can leave without any one exit
    clause: "1005.5"
    source: Second-hand accounts of codes that adopt the IBC. No text of the clause was found.
    measure: exit_capacity
    discount_widest: true
    share: 0.5
    stair_mm_per_person: 7.62
    limits: *per-person
  - id: lifts
    title: No lift as a means of egress
    clause: "1003.7"
    source: *minnesota
    measure: lift_reliance
    limits:
      - {limit: 0}
