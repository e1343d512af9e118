# By name, from the highest class down. More may be added.
#   width: m
#   max_grade: rise over run
#   radius: m, of the tightest curve
#   max_cut: m that its centre line may lie under the terrain
#   max_fill: m that it may lie over the terrain, off a bridge
#   carries: what travels on it
#   material: asphalt, gravel, cobbles and trail each have a look of their own; any other material is plain
road_classes:
  road: {width: 6.0, max_grade: 0.10, radius: 12.0, max_cut: 8.0, max_fill: 6.0, carries: cars, material: asphalt}
  track: {width: 3.5, max_grade: 0.16, radius: 8.0, max_cut: 4.0, max_fill: 3.0, carries: cars, material: gravel}
  lane: {width: 3.0, max_grade: 0.20, radius: 3.0, max_cut: 3.0, max_fill: 2.0, carries: walkers, material: cobbles}
  path: {width: 2.0, max_grade: 0.25, radius: 2.0, max_cut: 2.0, max_fill: 1.5, carries: walkers, material: trail}
