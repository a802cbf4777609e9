# A small building for gateways.csv. docs/gateways.md explains both.
name: Annex
spaces:
  - {id: office, area_m2: 40}
  - {id: lounge, area_m2: 25}
  - {id: hall, kind: corridor, area_m2: 20}
  - {id: kitchen, area_m2: 15}
  - {id: store, area_m2: 8}
links:
  - {id: office-door, from: office, to: hall, length_m: 5, width_m: 0.9}
  - {id: lounge-door, from: lounge, to: hall, length_m: 4, width_m: 0.9}
  - {id: kitchen-door, from: office, to: kitchen, length_m: 8, width_m: 0.9}
  - {id: store-door, from: store, to: kitchen, length_m: 3, width_m: 0.8}
  - {id: front, from: hall, to: outdoors, length_m: 4, width_m: 1.2}
  - {id: back, from: kitchen, to: outdoors, length_m: 6, width_m: 0.9}
