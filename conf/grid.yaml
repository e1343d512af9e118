# The irregular quad grid.
grid:
  seed: ${seed}  # of the pattern, the noise and the spawns
  rings: 8  # triangles from the centre of the hexagon, or of a chunk, to its rim
  cell: 4.0  # m; the side of a square of the mean face's area
  at: null  # [x, z] of the centre in metres; null is the origin, or the terrain's middle under ground=terrain

  relax: balanced  # balanced, or best_of_four: each face pulls toward the nearest of four squares
  balanced:
    iterations: 40  # steps of gradient descent
    step: 0.06  # of the summed pull, each iteration
    momentum: 0.75  # share of its last move that a vertex keeps
    stretch: 0.2  # the weight, beside 1 for shear, of a face longer one way than the other
    area: 0.65  # that of a face larger or smaller than the mean
    taper: 1.1  # that of opposite sides that differ
    corner: 2.0  # that of an angle outside the two below
    sharpest: 55.0  # degrees
    bluntest: 128.0  # degrees
  best_of_four:
    iterations: 100  # rounds of pulls
    step: 0.2  # of the summed pull, each iteration

  ground: noise  # noise, or terrain for the world's own heights
  noise:
    size: 14.0  # faces across the largest feature
    octaves: 3  # sizes of feature that are added up
    water: -0.18  # noise below this is water; its standard deviation is about 1/3
    rock: 0.36  # noise above this is rock
    heights: [0.0, 1.0, 5.0]  # m; the tops of water, land and rock
  terrain:
    rock_slope: 35.0  # degrees; a steeper face is rock
    terrace: 0.0  # m; tops are rounded up to a multiple of this; 0 leaves them on the ground
  inhabitants: 5  # spawn markers on land, in the hexagon or in each chunk

  flood:
    goal: null  # [x, z] in metres; null is the first spawn marker
    mask: 2  # bit k set where kind k is passable: 1 water, 2 land, 4 rock
    climb: null  # m; the most that neighbours' tops may differ by; null is any

  chunks:
    around: [0, 0]  # axial coordinates of the middle chunk
    radius: 1  # chunks out from it: 0 gives 1, 1 gives 7, 2 gives 19
    also: []  # further chunks, as [q, r]
