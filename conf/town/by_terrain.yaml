site: ${terrain.town}  # as the terrain prefers
