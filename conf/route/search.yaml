kind: search  # the search alone, on any terrain
