kind: ${terrain.router}  # as the terrain prefers
