# Where places with `at: auto` go, and how much room each kind takes.
siting:
  buildings: {village: 20, street: 9}  # in a place that gives no count
  city_size: 48  # cells a side of a city that gives no size
  reach: 1200.0  # m from the nearest other place, beyond which a site ranks low
  cliff: 45.0  # degrees; steeper ground is taken to part two sites
  chance: 0.5  # how much the seed counts beside the ground
