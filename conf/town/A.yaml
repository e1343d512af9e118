site: A  # on the island, the hollow inside the curled ridge
