# A level U: a stub straight on, across, and a stub back.
hairpin:
  stub: 2.5  # m; lengthened if the deck needs it
  across: 4.6  # m; widened if the deck needs it
