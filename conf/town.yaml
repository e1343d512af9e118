town:
  name: Rindfoot  # painted on the street
  at: null  # [x, z] in metres of the street's near end; null is the chosen site's
  # Up to 100, in order. An empty list leaves out the street.
  #   form: a key of town.forms
  #   sign: text for a board over the door
  #   side: walking up the street; null alternates
  #   along: m up the street at which the door should be; null follows from first_door and door_spacing
  #   safe_house: whether it has a marker on its floor: safe_house, then safe_house_2
  #   id: null is its form and its count in the list, such as house_2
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
  # By name. A new form needs all eight fields.
  #   across: m along the street
  #   deep: m
  #   walls: m high
  #   door: [width, height] in metres; grown if the character needs it
  #   pitch: degrees; 0 is a flat roof
  #   skin: the walls' material
  #   roof: the roof's material
  #   lit: whether it has a lit strip in place of shutters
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
