# A whole level from no input file: python -m pipeline --config-name showcase
defaults: [config, {override terrain: valleys}, _self_]
terrain:
  seed: 2  # the places below are set for this land; `seed` varies all that stands on it
rivers:
  count: 3
  width: 13.0
places:
  harbour: {kind: village, at: [1040, 1625], buildings: 48, title: Saltmouth}
  meadow: {kind: village, at: [925, 1125], buildings: 30, title: Twinford}
  hill: {kind: village, at: [1405, 1135], buildings: 22, title: Highfold}
  beacon: {kind: spot, at: [1030, 745], title: The Beacon}
  quarry: {kind: spot, at: [560, 1260], title: Old Quarry}
roads:
  valley: {from: harbour, to: meadow, class: road}
  upland: {from: harbour, to: hill, class: road}
  stone: {from: quarry, to: valley, class: track}
  climb: {from: meadow, to: beacon, class: path}
