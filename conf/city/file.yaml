kind: file  # a plan that you have edited
path: ???  # a city.jsonl, or a map saved by Tiled
tile: null  # m a cell; null is the file's own
