rules:
  max_ramp: null  # rise over run of the steepest deck or apron; null follows from the next two. Never past the character's
  over_grade: 1.36  # times `grade`: how steep a ramp may be for a stretch, where that lowers its piers
  steepest: 0.34  # rise over run that no ramp passes, whatever the grade
  crest: 0.12  # the most that the signed slope may fall at a joint
  max_bend: 12.0  # degrees at a joint off a landing
  margin: 0.5  # m past each edge within which the ground stays under the deck's top
  river: 0.8  # m of extra height over a river
  lip: 0.08  # m, on the way, an apron or a sill
  headroom: 2.2  # m; raised if the character's height needs it
  over_head: 0.4  # m of headroom to spare over the character
  over_jump: 0.3  # m of parapet to spare over the character's jump
  street_edge: 0.48  # m; a longer drop from the deck, or one past the character's step, gets a parapet
