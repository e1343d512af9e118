import numpy as np


def save_hill(path, height=40.0):
    """A smooth hill on a plain, 512 m a side. Returns the overrides that build a way with no street down it."""
    z, x = np.indices((129, 129)) * 4.0
    np.save(path, (5 + height * np.exp(-((x - 150) ** 2 + (z - 256) ** 2) / 110**2)).astype(np.float32))
    ends = "start=[150,256]", "town.at=[440,256]", "town.buildings=[]"
    return ["terrain=file", f"terrain.path={path}", "terrain.cell=4", *ends]
