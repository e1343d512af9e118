map:
  height: 800  # pixels from the north edge of the main picture to the south
  margin: 0.1  # ground shown round the world on each side, as a share of its size
