town:
  name: Rindfoot
  at: null  # [x, z] in metres of the street's near end; null is the chosen site's
  # side: left or right, walking up the street. along: metres up it. Either is chosen if null.
  buildings:
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: hall, sign: The Bunkhouse, side: null, along: null, safe_house: true, id: null}
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: hall, sign: The Long Table, side: null, along: null, safe_house: false, id: null}
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: house, sign: null, side: null, along: null, safe_house: false, id: null}
    - {form: cyber, sign: Splice & Solder, side: null, along: null, safe_house: false, id: null}
  # Sizes in m, door as [width, height], pitch in degrees (0 is a flat roof); skin and roof are materials.
  forms:
    house: {across: 8.0, deep: 7.0, walls: 3.0, door: [1.8, 2.4], pitch: 35.0, skin: bone, roof: hide, lit: false}
    hall: {across: 16.0, deep: 10.0, walls: 4.2, door: [2.6, 2.9], pitch: 35.0, skin: bone, roof: hide, lit: false}
    cyber: {across: 9.0, deep: 9.0, walls: 7.0, door: [2.2, 2.6], pitch: 0.0, skin: metal, roof: metal, lit: true}
  first_door: 22.0  # m up the street
  door_spacing: 13.5  # m from one door to the next, which is on the other side
  gap: 2.0  # m, at least, between neighbours
  floor_lift: 0.15  # m of floor over the highest ground under it
  wall_thickness: 0.3  # m
  roof_thickness: 0.25  # m
  eaves: 0.5  # m that a pitched roof stands out past the walls
  footing: 0.5  # m that a footing goes into the lowest ground under it
