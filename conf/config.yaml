defaults:
  - _self_
  - city
  - contour
  - deck
  - export
  - grid
  - ground
  - hairpin
  - map
  - masks
  - navigation
  - network
  - pieces
  - plinth
  - relax_heights
  - report
  - rivers
  - road_classes
  - route
  - rules
  - scatter
  - shots
  - siting
  - smooth
  - spot
  - sprites
  - spur
  - street
  - survey
  - town
  - traffic
  - view
  - village
  - walk
  - yard
  - terrain: island
  - route: by_terrain
  - town: by_terrain
  - city: subdivide

seed: 0  # the master seed, from which the others follow
#   kind: what stands there
#   at: [x, z] in metres; summit is the highest dry, roomy ground, and auto is chosen by `seed` from the ground
#   title: the name that is shown, if not its id
#   seed: rerolls its layout, and not its site; null follows from `seed` and its id
#   buildings: how many, in a village (3 to 300) or a street (1 to 100); null is siting.buildings
#   radius: m, of a spot; null is spot.radius, or less on steep ground
#   size: cells a side of a city; null is siting.city_size
#   forms: a village's counts by form, such as {inn: 2}; other forms keep their usual counts
#   signs: for a village's halls, inns, shops and warehouses, and then its houses from the middle out
#   palette: a village's colours: any of walls, roofs and shutters, each a list of "#rrggbb"
places: null  # a level's places by id, or auto; null is the seeds' world: start, one deck, town and city
draft: false  # true writes a world that breaks rules, with each fault marked, and exits 1
pins: auto  # a file of what stays as it was built; auto is <config name>.pins.json beside the config, if it is there
#   from: a place, or another named road; with no ends, the entry changes the joining road `<a>-<b>`
#   to: likewise
#   class: a key of road_classes, or deck; null is the first of network.joins
#   via: up to 100 points [x, z] in metres, passed in this order
#   seed: gives this road alone another line; a deck takes none
roads: {}  # roads that must exist, by id
grade: 0.25  # rise over run at which the route is laid out
start: null  # [x, z] in metres; null is the island's gate, or a usable summit

# The one character that the world is built for and checked against.
character:
  radius: 0.4  # m, of its capsule; sets the narrowest deck and doorway
  height: 1.8  # m; headroom is at least this and rules.over_head
  step: 0.5  # m; governs only the street's edge
  slope_limit: 42.0  # degrees; no ramp is steeper
  jump: 0.91  # m; a deck's parapets top it by rules.over_jump

# What to build: targets that are files, and the names of stages.
targets: [markers, boxes, city, map, godot, glb, report, terrain, ground, flood_fields, scatter, scatter_table]
skipped_targets:  # each is left out of the default targets where all of its settings hold
  ground: [places=null]
  scatter: [scatter=null]
  scatter_table: [scatter=null]
  city: [city.kind=none]
  flood_fields: [city.kind=none]
out: null  # null is outputs/world, or outputs/sweep for a sweep
cache: outputs/cache  # a folder or an fsspec URL
cache_size: 10GB  # a build trims the cache to this
scheduler: auto  # auto, threads, processes, or a dask.distributed address
workers: null  # tasks at once on this machine; null is one a core
plugins: []  # modules with stages of your own
