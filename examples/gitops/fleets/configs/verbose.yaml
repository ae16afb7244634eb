exporters:
  debug:
    verbosity: detailed
