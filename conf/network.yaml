# How roads in the ground are routed and joined. A price is in metres of level road that would sooner be laid.
network:
  joins: [road, track, path]  # the classes tried in turn for places that the named roads leave apart
  dearest: 4.5  # a class of these does not fit where walls and hairpins would make it this many times as dear
  loop_detour: 2.2  # two places get a road of their own if the way round costs this many times as much; 0 for no loops
  loop_saving: 400.0  # m that such a loop must save
  sharing: 0.65  # what a metre of existing road costs a road that joins places, beside 1 for a new one
  named_sharing: 0.9  # and what it costs a named road
  junction_price: 25.0  # for each junction
  junction_grade: 0.07  # rise over run; the steepest that a road may be where another joins it; less is preferred
  junction_spacing: 30.0  # m; the least between two junctions
  rest_every: 300.0  # m of unbroken climb after which a road eases for a few metres, so that others can join it
  variety: 0.08  # how far `seed` sways the lines; 0 leaves them to the terrain alone
  reroll: 0.9  # how far a road's own seed sways its line
  search:
    earth_price: 0.2  # for a metre of road that lies 1 m over or under the ground
    mean_moved: 1.35  # m of mean cut or fill past which a road is sought again, with earth dearer
    slope_price: 0.35  # for a metre across a slope of 1 in 1, falling with the square of the slope
    wall_price: 3.0  # more for that metre, falling to nothing at the slope where walls begin
    climb_price: 1.0  # for each metre that is climbed and then lost
    curve_price: 0.5  # for a metre of the class's tightest curve
    hairpin_price: 2.0  # for a hairpin, in the class's tightest radii
    bridge_price: 8.0  # for a metre of bridge
    overpass_price: 200.0  # for bridging another road, beside going round to cross it at a junction
    longest_bridge: 150.0  # m, of a straight bridge over water or a gap; 0 forbids viaducts and overpasses too
    effort: 1.0  # scales how many poses are tried before a road is refused
