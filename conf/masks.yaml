masks:
  deepest: 2.0  # m of cut or of fill at which its mask is white
  bank: 8.0  # m from water within which the ground is wet; at most 18
  rock: [31.0, 48.0]  # degrees at which rock starts to show in a splat map, and at which it is bare
  wet: [0.55, 0.95]  # likewise, the wetness from 0 to 1 at which wet ground starts to show, and covers all
