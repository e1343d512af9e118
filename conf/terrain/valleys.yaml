kind: valleys
router: search  # the route and the town that follow from this terrain
town: auto
seed: ${seed}

size: 2048.0  # m along each side of the map
peak: 190.0  # m above the sea: the highest summit
steepest: 40.0  # degrees at which a hillside stops steepening, before the land is scaled to its peak
plain: 0.5  # the share of the island's width that the plain behind the bay takes
