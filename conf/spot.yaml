# A spot is a level clearing.
spot:
  radius: 12.0  # m, where the ground allows; places.<id>.radius fixes it
  least_radius: 5.0  # m, on steep or cramped ground
  most_moved: 2.5  # m of cut or fill at its rim, past which it shrinks
  gates: 12  # directions from which a road may arrive
