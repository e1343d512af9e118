# The level block that the city stands on.
plinth:
  margin: 4.0  # m of walkway round the city, its parapet included
  lift: 0.3  # m from the highest ground up to the roads
  max_height: 60.0  # m over the lowest ground; a city that needs more is refused
  max_fill: 6.0  # m; a place of kind city stands on banks of earth, and on a plinth if they would be higher
