site: B  # on the island, the ridge's mouth
