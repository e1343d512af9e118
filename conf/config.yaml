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

seed: 0
places: null  # a level's places by id, or auto; null is the seeds' world: start, one deck, town and city
draft: false  # true writes a world that breaks rules, with each fault marked, and exits 1
pins: auto  # a file of what stays as it was built; auto is <config name>.pins.json beside the config, if it is there
roads: {}  # roads that must exist, by id
grade: 0.25  # rise over run at which the route is laid out
start: null  # [x, z] in metres; null is the island's gate, or a usable summit

# The one character that the world is built for and checked against.
character:
  radius: 0.4  # m
  height: 1.8  # m
  step: 0.5  # m; governs only the street's edge
  slope_limit: 42.0  # degrees
  jump: 0.91  # m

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
plugins: []
