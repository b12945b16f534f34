"""Learning a short ordered rule list: trees propose rules (`pool`), and a local search picks and orders them (`induce`)."""
