# How town=auto and the survey rank ground.
survey:
  reach: 12000.0  # m east, west, north and south of the start within which sites are sought
  samples: 256  # the most samples a side at which that area is read
  sites: 6  # how many the survey letters
  nearest: 200.0  # m; a site nearer the start ranks low
  least_drop: 0.25  # of the whole fall from the start; a site that lies less far down is taken only if no lower one is reached
  verge: 40.0  # m, at least, from a site to water, a void or the map's edge; an eighth of a smaller map
  cliff: 59.0  # degrees; no way is expected to cross steeper ground
  gentle: 35.0  # degrees; the survey also gives the share of ground under this
