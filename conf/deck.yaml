deck:
  width: 4.0  # m, parapets included
  thickness: 0.4  # m
  parapet_thickness: 0.3  # m
  parapet_height: 1.4  # m; raised if the character's jump needs it
  parapet_gap: 24.0  # m; a shorter stretch without a parapet gets one too
  pier_size: 1.0  # m square
  pier_from: 1.6  # m; a joint at least this far over the ground gets a pier
  pier_spacing: 4.0  # m along the way; a joint nearer than this to the last pier gets none
