kind: subdivide  # a generated plan
size: 168  # cells a side
tile: 3.0  # m a cell
avenue_width: 4  # cells; the first cut, and any across a piece of avenue_span or more
street_width: 3  # cells; the ring road, and any cut across a piece of street_span or more
lane_width: 2  # cells; every other cut
avenue_span: 110  # cells
street_span: 70  # cells
block_min: 11  # cells a side, pavement included
block_max: 42  # cells a side; a piece over 70% of this may be cut, and one over all of it is
off_centre: 0.06  # share of a piece by which a cut misses its middle, at least
pavement_width: 1  # cells
alley_width: 1  # cells
lot_min: 4  # cells a side
lot_max: 13  # cells a side
park_share: 0.1  # of blocks
yard_share: 0.07  # of lots
notch_share: 0.3  # of buildings
tones: 6  # how many kinds of building there are, each with a cell value and a colour
