site: C  # on the island, the plain under the volcano
