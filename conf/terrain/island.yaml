kind: island  # a volcano island, 2,049 samples a side at 1 m
router: auto  # the route that follows from this terrain
town: A  # the town that follows from it
seed: ${seed}  # of the land

cone:
  rim: 315.7  # m above the sea: the yard's floor
  run: 400.0  # m from the rim to the foot, on average
  gentle_face: 39.0  # degrees at its steepest: the face under the gate
  steep_faces: [47.0, 65.0]  # degrees: the other faces lie between these
plain: 16.0  # m above the sea, inland
ridge_height: 60.0  # m over the plain
mouth: 150.0  # m: the side of the square at the ridge's mouth
roughness: 0.3  # m: the bumps at 1 m on bare rock
