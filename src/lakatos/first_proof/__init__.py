"""First Proof: a `council` run for each problem of a file, all under one deadline."""
