# The yard behind the start, where the terrain brings none.
yard:
  size: [12.0, 12.0]  # m across and deep; smaller on steep or cramped ground
  room: 60.0  # m between the default start and the sea, a void or the map's edge, where the map allows
  steepest: 0.9  # rise over run of the ground round the default start
