site: auto  # the best that the survey finds, on any terrain
