export:
  project: null  # whether godot/ is a project to play; null is true, unless out lies inside a Godot project
  tolerance: 0.04  # m that the drawn ground may stray from the true ground where it is level
  triangles: 4000000  # the most that the drawn ground has in Godot, at its finest level of detail
  exact_up_to: 600000  # triangles; a terrain with no more than this is drawn with every sample
  reach: 1000.0  # m from the line between the start and the town within which a tight budget is spent first
  jolt_triangles: 4500000  # how much steep ground Jolt is made to hold as triangles, which it would otherwise round
  glb_triangles: 150000  # the same budget for world.glb, besides the exact ground under the deck and the town
  # A scene of your own in place of a building form: a res:// path in your game, or a file to copy in.
  scenes: {house: null, hall: null, cyber: null}
