walk:
  godot: null  # the Godot program, for the walk, shots and the navigation mesh; null is $GODOT, or godot on PATH
  project: null  # a godot/ folder to walk as it stands, edits included; null is a fresh build
  physics: both  # godot, jolt or both
  speed: 5.0  # m/s
  drop: 0.6  # m; a longer fall fails the walk
  car_speed: 9.0  # m/s on the straight; the car slows for bends
  arrive: 0.97  # the share of the navigation mesh's paths that the character must walk to the end
