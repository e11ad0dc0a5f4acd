"""Plain graphs: each reader gives a `PlainGraph`, and `convert` makes a `Graph` of that."""
