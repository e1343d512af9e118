# A whole level from no input file: python -m pipeline --config-name showcase
defaults: [config, {override terrain: valleys}, _self_]
terrain:
  seed: 2  # the places below are set for this land; `seed` varies all that stands on it
rivers:
  count: 3
  width: 13.0
places:
  harbour: {kind: village, at: [1040, 1625], buildings: 48, title: Saltmouth}
  meadow: {kind: village, at: [995, 1166], buildings: 30, title: Twinford}
  hill: {kind: village, at: [1405, 1135], buildings: 22, title: Highfold}
  beacon: {kind: spot, at: [1030, 745], title: The Beacon}
  quarry: {kind: spot, at: [560, 1260], title: Old Quarry}
roads:
  valley: {from: harbour, to: meadow, class: road}
  upland: {from: harbour, to: hill, class: road}
  stone: {from: quarry, to: valley, class: track}
  climb: {from: meadow, to: beacon, class: path}
scatter:
  pines: {form: pine, spacing: 3.4, tall: 9.5, slope: [0, 48], height: [34, 168], clumps: 260, cover: 0.8}
  oaks: {form: broadleaf, spacing: 6.5, slope: [0, 36], height: [3, 60], clumps: 170, cover: 0.36}
  alders: {form: broadleaf, spacing: 8, tall: 8, water: [4, 14], height: [2.5, 80], clumps: 60, cover: 0.4}
  gorse: {form: bush, spacing: 2.2, slope: [6, 55], height: [2.5, 190], clumps: 70, cover: 0.5}
  boulders: {form: rock, spacing: 11, tall: 1.8, slope: [28, 65]}
  shingle: {form: rock, spacing: 5, tall: 0.7, water: [0, 3], clumps: 30, cover: 0.5}
