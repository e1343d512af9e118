# The cut of a routed line into straight pieces.
pieces:
  stray: 0.12  # m that the line may leave the straight
  longest: 14.0  # m
