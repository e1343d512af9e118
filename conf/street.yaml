street:
  length: 169.0  # m
  piece: 4.0  # m; the longest piece
  apron: 5.3  # m from the street's edge to a sill
  first_plot: 14.0  # m up the street at which the plots begin, leaving the way room to turn in
  plot_depth: 10.0  # m behind the aprons that the routers leave free
  run_in: 30.0  # m behind the street's near end over which the way turns onto its heading
  headings: 48  # how many headings are tried round town.at
  city_verge: 6.0  # m round the plinth at city.at that the way and the town keep out of
  steepest: 0.08  # rise over run of the ground that is levelled for a place of kind street
  most_moved: 25.0  # m of cut or fill, at most, anywhere on that ground
  # What a heading should have room for. It is apart from town.buildings so that no building moves the way.
  #   across: m, of a plot
  #   deep: m
  #   count: plots wished for
  #   least: plots needed
  room:
    - {across: 9.0, deep: 9.0, count: 12, least: 7}
    - {across: 16.0, deep: 10.0, count: 3, least: 2}
