"""Tables that stay in a database, through Ibis. The engine draws a sample for the search, and does the counting."""
