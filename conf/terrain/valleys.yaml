kind: valleys  # an island of worn hills round a plain and a bay
router: search  # the route that follows from this terrain
town: auto  # the town that follows from it
seed: ${seed}  # of the land

size: 2048.0  # m along each side of the map
peak: 190.0  # m above the sea: the highest summit
steepest: 40.0  # degrees at which a hillside stops steepening, before the land is scaled to its peak
plain: 0.5  # the share of the island's width that the plain behind the bay takes
