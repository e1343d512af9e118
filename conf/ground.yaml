ground:
  cell: null  # m between the finished ground's samples; null is 1, or the terrain's own if that is finer or nothing is dug
  max_samples: 70000000  # the most samples to which a terrain is resampled; about 8 km square at 1 m
  sea_depth: 10.0  # m; a sea that the terrain stores as flat ground at sea level gets a bed that shelves to this depth
  sink: 0.06  # m that the ground lies under a road's surface
  shoulder: 0.5  # m of level ground beside a road or a pad; at least half a cell
  rounding: 1.5  # m over which a shoulder turns into its slope; at least a cell and a half
  fill_slope: 0.67  # rise over run of an embankment
  cut_slope: 1.0  # rise over run of a cutting
  reach: 15.0  # m within which a slope must meet the hill, or be steepened; less beside a road under 6 m wide
  steepest_fill: 1.1  # rise over run; a retaining wall takes the place of a steeper embankment
  steepest_cut: 4.0  # rise over run of a rock face
  corner: 5.0  # m; the radius of a junction's corners, less between narrow roads and in a fork
  wall_drop: 0.9  # m; ground that falls further within a cell and a half of a road's edge is held by a wall
  rail_drop: 1.2  # m; a higher wall gets a parapet, and a cliff twice as high a rail
  rail_height: 1.0  # m, of rails and parapets
  pier_spacing: 14.0  # m; the longest bay of a bridge, but over another road
