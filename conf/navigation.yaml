# The navigation mesh of export.navmesh=true. Its agent is `character`.
navigation:
  slope_margin: 7.0  # degrees under character.slope_limit at which the mesh ends; on steeper ground a walker slips
  clearance: 0.1  # m more than character.radius that it keeps from walls and edges; more closes narrow doors
  tolerance: 0.4  # m that the mesh may stray over or under the floor; less makes more polygons
  off_road_cost: 2.0  # metres of road that a path will take to spare one metre off it; 1 has no liking for roads
  least_island: 300.0  # m²; a smaller patch that no road or other ground leads to, such as a roof, is left out
  reach: null  # m from roads and places within which tiles are baked; null is the whole map
  max_tiles: 1600  # tiles of 256 m, which is about 10 km square
