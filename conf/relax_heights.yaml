relax_heights:
  lift: 0.1  # m; the least that a joint stands over the ground; between joints, off the street, half of it
