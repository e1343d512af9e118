kind: contour  # legs at a constant grade round the summit, and then the search
