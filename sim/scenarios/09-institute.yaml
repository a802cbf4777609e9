description: Group C. The Institute, read from its public IFC model, 48 people, a single exit, an office fire.
# Institute for Automation and Applied Informatics (IAI), Karlsruhe Institute of Technology (KIT).
building: corpus:ifc/AC20-Institute-Var-2.ifc
published: https://www.ifcwiki.org/index.php?title=KIT_IFC_Examples
occupants:
  - {count: 48}
fire: {space: 205, growth: medium}
pre_movement: {low_s: 30, high_s: 90, after: start, awake: true}
detectors: {quantities: [smoke, temperature]}
duration_s: 600
