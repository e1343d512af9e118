site: D  # on the island, the volcano's east foot
