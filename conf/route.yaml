route:
  max_height: 12.0  # m; the most that a deck's centre line may stand over the ground
  contour_up_to: 1.45  # times its lower bound: under route=auto, a longer contoured way gives place to a shorter searched one
  waypoints: []  # [[x, z], ...] in metres, passed in this order
  #   center: [x, z] in metres, of a disc or a rectangle
  #   radius: m, of a disc
  #   size: [across, deep] in metres, of a rectangle
  #   yaw: radians by which a rectangle is turned
  #   polygon: [[x, z], ...] in metres, in place of the others
  keep_out: []  # discs, rectangles and polygons that roads, decks and places stay out of
  radius: 12.0  # m; the search lays a tighter curve only where it must
  tightest: 6.0  # m; it never lays a tighter one, nor one under 1.5 widths of the deck
  hairpin_price: 30.0  # m of deck that the search would sooner lay than one more hairpin
  curve_price: 15.0  # m of deck that it would sooner lay than one more curve
  climb_price: 4.0  # m of deck that it would sooner lay than climb 1 m on its way down, or fall 1 m on its way up
  pier_price: 0.025  # m of deck that it would sooner lay than stand 1 m of deck 1 m higher
  effort: 1.0  # scales how many poses it tries before it gives up
