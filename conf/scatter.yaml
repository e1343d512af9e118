# Layers of plants and rocks, by id, as in `pines: {form: pine, spacing: 6, slope: [0, 40], clumps: 200}`.
# Layers of plants and rocks, by id, as in `pines: {form: pine, spacing: 6, slope: [0, 40], clumps: 200}`.
# No limit applies unless it is given, and planting.forms has the other defaults.
#   form: a built-in shape
#   scene: a .gltf, .glb or Godot scene of your own, or a list of up to 16 variants
#   spacing: m in plan; the least between two
#   tall: m; their mean height
#   vary: the share by which sizes differ from it
#   slope: [least, most] degrees
#   height: [least, most] m
#   water: [least, most] m from water; the most may be null
#   mask: a picture of the whole map after any crop, north up; white is full, grey thins and black is bare
#   clumps: m across the groves
#   cover: the share of the ground that groves take
#   solid: whether they collide
#   seed: layers of one seed and one `clumps` share their groves
scatter: null

planting:
  verge: 1.5  # m kept bare beside roads and places, besides the room that a plant needs
  solid_within: 40.0  # m from a road or a place within which trunks and rocks collide
  rounds: 12  # tries at filling the gaps that edges and other layers leave
  max_instances: 20000000  # the most that the layers may come to, were all of the map to suit them
  clumps: 150.0  # m across the groves of a layer that gives only its cover
  cover: 0.5  # the share of the ground that groves take in a layer that gives only clumps
  sight: 400.0  # times its height; the distance to which Godot draws a plant
  tile_triangles: 200000  # the most in one tile of a layer at full detail in Godot; heavier layers get smaller tiles
  max_scenes: 20000  # the most copies of a Godot scene in one layer, each of which is a node
  glb_instances: 250000  # the most that world.glb holds, a node each; the rest are thinned out evenly
  #   spacing: m in plan
  #   tall: m
  #   vary: the share by which sizes differ
  #   solid: whether they collide
  forms:  # what a layer of each form has unless it says otherwise
    pine: {spacing: 6.0, tall: 12.0, vary: 0.3, solid: true}
    broadleaf: {spacing: 8.0, tall: 10.0, vary: 0.3, solid: true}
    bush: {spacing: 5.0, tall: 1.4, vary: 0.4, solid: false}
    rock: {spacing: 18.0, tall: 1.2, vary: 0.55, solid: true}
