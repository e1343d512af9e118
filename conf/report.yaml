report:
  overrides: null  # the arguments of the command that the report offers; null is this world's, from the built-in config
