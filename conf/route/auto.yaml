kind: auto  # the contoured way, unless it is long and the search finds a shorter
