# Rivers and lakes. They are planned on the terrain, which stays as loaded, and dug in the finished ground.
rivers:
  count: 0  # how many of the largest streams become rivers
  #   points: [[x, z], ...] in metres, from the source downstream
  #   width: m, or [at the source, at the end]
  courses: {}  # rivers besides those of `count`, by id
  lake_area: null  # m²; hollows at least so large are kept as lakes; null keeps only those too deep for a river to drain
  lake_depth: 1.0  # m; a shallower hollow is not kept
  width: 9.0  # m across a river that drains 1 km²
  widths: [2.5, 40.0]  # m; the narrowest and the widest that a stream becomes
  source: 0.04  # a river rises where its stream has this share of the water that it has at its mouth
  meander: 1.3  # widths by which a river swings to each side, where its valley has room
  freeboard: 0.7  # m from the lower bank down to the water
  deepest_cut: 12.0  # m that a river may cut through ground in its way; behind a higher sill it leaves a lake
  samples: 1025  # the most samples a side on which the flow is routed
