kind: file  # heights from a file
router: search  # the route that follows from this terrain
town: auto  # the town that follows from it
path: ???  # the heightfield's file, or the folder of a zarr store

# What the file may not say. null takes it from the file.
cell: null  # m between samples, or [x, z]
crs: null  # the system of the file's coordinates, such as EPSG:4326 for degrees
range: null  # [lo, hi]: m at the format's lowest and highest code
height_unit: null  # m, dm, cm, mm, km, ft, us-ft, in, yd or fathom, or the m in one unit
positive: null  # up for heights, or down for depths
encoding: null  # terrarium or terrain-rgb, for heights packed into colour
nodata: null  # the value that marks a void; none says that a walled floor at 0 is ground
layer: null  # the band, channel, variable or column that holds the heights
axes: null  # [east, north]: the columns that hold a list of points' coordinates, by name or number
shape: null  # [rows, cols] of a headerless file
sample_type: null  # uint8, int8, uint16, int16, uint32, int32, float32 or float64; reads any file as headerless
byte_order: null  # little or big, for a headerless file
decimal: null  # point or comma, for a table in which 1,234 could be either

flip_x: false  # exchange west and east, before any crop
flip_z: false  # exchange north and south, before any crop
sea_level: null  # m; null is no sea
fill: 100  # samples; a void up to this size is filled, and a larger one is out of bounds
crop: null  # [x0, z0, x1, z1] in m on the whole map; its corner becomes [0, 0]
tall: null  # m from the lowest ground, or the sea, to the highest; alone, it keeps the slopes
wide: null  # m from west to east; alone, it keeps the slopes
river_mask: null  # a picture or raster of the whole map, light where there is a river
keep_out_mask: null  # likewise, light where nothing may be built
