village:
  face: 7.8  # m; the side of a mean face of the grid, which is about the width of a house
  main: [road, track, lane]  # the classes for which a street from a gate to the square leaves room: the first that fits
  setback: 1.3  # m from a street's edge to the fronts along it
  storey: 2.9  # m from floor to floor
  wall: 0.25  # m; how thick walls are
  door: [1.7, 2.3]  # m wide and high; grown if the character needs it
  door_reach: 8.0  # m, at most, from a door to a street's centre line
  max_footing: 4.0  # m, at most, that a floor stands over the ground under it
  max_burial: 5.0  # m, at most, that a floor lies under the hillside that it is dug into
  cliff: 42.0  # degrees; nothing is built on steeper ground
  quay: 1.4  # m of quay over the water
  jetty: 22.0  # m long
  # storeys: fewest and most. faces: of the grid, side by side. near: where it stands: square, quay, edge or any.
  # The forms of building, by name. Those of no other form are houses.
  #   storeys: the fewest and the most
  #   faces: of the grid, side by side, that it takes
  #   near: where it stands
  #   pitch: degrees, of its roof
  #   first: buildings in the smallest village that has one
  #   every: buildings for each further one, or 0 for no more
  #   steeple: whether it is slender and tall, under a spire
  forms:
    hall: {storeys: [2, 2], faces: 2, near: square, pitch: 42.0, first: 6, every: 120, steeple: false}
    tower: {storeys: [3, 3], faces: 1, near: square, pitch: 66.0, first: 10, every: 140, steeple: true}
    inn: {storeys: [2, 3], faces: 1, near: square, pitch: 38.0, first: 8, every: 45, steeple: false}
    shop: {storeys: [2, 3], faces: 1, near: square, pitch: 36.0, first: 12, every: 14, steeple: false}
    warehouse: {storeys: [2, 2], faces: 2, near: quay, pitch: 34.0, first: 15, every: 40, steeple: false}
    barn: {storeys: [1, 1], faces: 1, near: edge, pitch: 44.0, first: 14, every: 22, steeple: false}
    house: {storeys: [1, 3], faces: 1, near: any, pitch: 36.0, first: 0, every: 0, steeple: false}
  # The colours that buildings choose among, by the village's setting. `places.<id>.palette` replaces them.
  #   walls: colours, as "#rrggbb"
  #   roofs: likewise
  #   shutters: likewise
  palettes:
    harbour:
      walls: ["#e6d5b6", "#dcb06e", "#a9c2a8", "#e9e3d6", "#9dbfcb", "#d9a596", "#e2c884", "#c98a6a"]
      roofs: ["#a85a3e", "#975038", "#b46c48", "#86503e"]
      shutters: ["#2f6b6a", "#3c5f8a", "#47704a", "#f0ece0"]
    hill:
      walls: ["#dcc9a4", "#cdb78f", "#e6d8b8", "#c2ab88", "#d9b585", "#b9a88e"]
      roofs: ["#a8603f", "#97573c", "#b4714a", "#85523e"]
      shutters: ["#5d7a68", "#6b4a32", "#6f8aa0", "#8a3f32"]
    plain:
      walls: ["#f1ead8", "#ebe0c4", "#e8d3a4", "#f4f0e6", "#ddb9a0"]
      roofs: ["#8c4a36", "#6d4a3a", "#5a5f68", "#a2553a", "#a88a4e"]
      shutters: ["#4a3424", "#3f5c42", "#7a2f28", "#3f5470"]

# Edits to single buildings, by the ids in markers.json. An id of your own, with `at`, adds one to the nearest village.
#   at: [x, z] in metres of the middle of its floor; in a street, it picks the side and the plot
#   yaw: radians; the door looks along it; villages only
#   form: a key of village.forms, or in a street of town.forms
#   sign: the text over its door
#   scene: a model or scene of your own, or a list of variants, as in export.scenes
#   removed: true leaves it out
buildings: {}
