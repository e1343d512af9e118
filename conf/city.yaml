city:
  seed: ${seed}  # of the plan and its population

  # By name: [col, row], where -1 is the last, or `centre`. Each mover heads for the nearest cell that it can stand on.
  destinations:
    north_west: [0, 0]
    north_east: [-1, 0]
    south_west: [0, -1]
    south_east: [-1, -1]
    centre: centre
  # What travels to each destination, by name.
  #   mask: has bit v set where cell value v is passable: 1 drives and 7 walks
  #   width: cells a side that it covers; it stands by the north-west one
  movers:
    drive: {mask: 1, width: 1}
    walk: {mask: 7, width: 1}
  aim_ahead: 5  # cells downhill

  kerb: 0.06  # m; with the lawn, under the 0.1 m that a stock Godot character crosses
  lawn: 0.02  # m that a park stands over the pavement
  road_thickness: 0.5  # m
  storey: 3.2  # m
  storeys: [2, 12]  # the lowest and the tallest building
  marking_width: 0.2  # m
  marking_height: 0.015  # m

  road_cells_per_car: 42  # sets how many cars there are
  pavement_cells_per_person: 13  # sets how many people there are
  keep_to: right  # the side of the road that cars drive on
  fleet: {saloon: 0.55, sports: 0.15, van: 0.18, truck: 0.08, bus: 0.04}  # shares of the cars
  at: null  # [x, z] of the city's middle, in metres; null is the island's kept ground, and on a file no place at all
