# The target `sprites`: each vehicle, and each of `models`, from above.
sprites:
  models: {}  # a .gltf or .glb file by name
  headings: 32  # frames in the full circle
  scale: 16.0  # pixels a metre, for vehicles
  size: 128  # pixels a side of a model's frames, since kits are seldom in metres
  tilt: 0.0  # degrees by which the camera leans south from straight above
  sun: [315.0, 50.0]  # degrees: its bearing east of north, and its height
  ambient: 0.4  # share of the light that comes from all round
