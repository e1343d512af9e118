export:
  project: null  # whether godot/ is a project to play; null is true, unless out lies inside a Godot project
  navmesh: false  # whether world.tscn has navigation regions, which Godot bakes; their keys are under `navigation`
  godot_version: null  # the Godot that must bake them, such as "4.6", so that a team gets one mesh; null is any
  drive_on: right  # right or left: the side on which the road graph's lanes run
  tolerance: 0.04  # m that the drawn ground may stray from the true ground where it is level
  triangles: 4000000  # the most that the drawn ground has in Godot, at its finest level of detail
  exact_up_to: 600000  # triangles; a terrain with no more than this is drawn with every sample
  reach: 1000.0  # m from the line between the start and the town within which a tight budget is spent first
  jolt_triangles: 4500000  # how much steep ground Jolt is made to hold as triangles, which it would otherwise round
  glb_triangles: 150000  # the same budget for world.glb, besides the exact ground under the deck and the town
  # Your own art in place of a form of building: a .gltf, .glb, .tscn or .scn to copy in, a res:// path in your game,
  # or a list of variants. A .gltf or .glb is scaled to fit the plot, with its door toward +z.
  scenes: {house: null, hall: null, cyber: null}
  tall: {}  # m, by form or by a building's id; its model is scaled to this height in place of fitting the plot
  materials: {}  # res:// paths of your game's materials in place of ours, by name, such as asphalt, plaster or ground
  stand_ins: false  # whether to ignore all art at res:// paths, so that the world loads without your game
  masks: null  # whether masks are written beside height files; null is true in a level or where there are layers
