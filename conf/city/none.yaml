kind: none  # no city
