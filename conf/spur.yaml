# The deck from the way to the plinth.
spur:
  detour_price: 0.2  # m of spur that is sooner laid than have a walker from the town go 1 m further back along the way
  attempts: 6  # pairs of ends that are tried before it gives up
