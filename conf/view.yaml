view:
  triangles: 500000  # the most that the ground has in `serve`
  plants: 150000  # the most plants and rocks that are shown; the rest are thinned out evenly
