smooth:
  sigma: 10.0  # m: the Gaussian that the routers see the ground through
