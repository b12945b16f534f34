"""Learning a short rule list: trees propose rules (`pool`), and a local search picks and orders them (`lists`)."""
