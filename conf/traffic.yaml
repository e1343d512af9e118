traffic:
  seed: ${city.seed}  # of the trips
  seconds: 120  # s during which trips begin
  overtime: 180  # s more, at most, for the last trips to end
  ticks_per_second: 30  # steps of the simulation
  samples_per_second: 2  # positions kept for replay
  road_cells_per_destination: 150  # sets how many destinations are scattered
  trip_cells: 80  # cells; the longest trip
  stuck_seconds: 20  # s without getting stuck_distance from one spot, after which a mover is stuck
  stuck_distance: 2.0  # m
  follow: 0  # the car whose state the trace shows
  # By name. Each needs a share in city.fleet.
  #   mass: kg
  #   radius: m; half its width
  #   length: m
  #   top_speed: m/s
  #   power: m/s²
  #   turn_rate: rad/s before fading
  vehicles:
    saloon: {mass: 1400, radius: 1.0, length: 4.4, top_speed: 45, power: 6.0, turn_rate: 2.6}
    sports: {mass: 1100, radius: 1.0, length: 4.2, top_speed: 65, power: 10.0, turn_rate: 3.0}
    van: {mass: 2400, radius: 1.1, length: 5.2, top_speed: 36, power: 4.5, turn_rate: 2.4}
    truck: {mass: 8000, radius: 1.25, length: 6.5, top_speed: 30, power: 3.0, turn_rate: 2.1}
    bus: {mass: 11000, radius: 1.25, length: 8.0, top_speed: 25, power: 2.5, turn_rate: 2.0}
  handling:
    grip: 8.0  # 1/s at which velocity leans toward the nose
    steer_build: 5.0  # m/s at which steering has built up
    steer_fade: 25.0  # m/s at which it has fallen to half
    drag: 0.4  # 1/s, only when coasting
    brake: 9.0  # m/s²
    shunt_damage: 0.15  # of a wall's, at equal speed
  driving:
    cruise: 12.0  # m/s
    corner: 5.0  # m/s
    creep: 2.0  # m/s at which a car that has lost patience pushes on
    ease: 4.0  # m/s² of planned slowing
    look: 3.0  # m ahead at rest
    look_seconds: 0.3  # and this much travel more
    gap: 1.5  # m behind the next car
    patience: 3.0  # s
    arrive: 4.0  # m from the trip's end in the car's own lane
  walking:
    mass: 75  # kg
    radius: 0.3  # m
    pace: 1.4  # m/s
    flee_pace: 3.5  # m/s
    flee_gap: 1.2  # m from a moving car's circle
    flee_seconds: 1.0  # for which a flight keeps its heading
    turns_per_second: 3.0  # at most
    wander_seconds: 10.0  # between unforced turns, on average
  animation:
    seconds: 30  # of traffic shown
    speed: 4.0  # times real time
    cells: 168  # a side, about the city's middle
    side: 840  # pixels
