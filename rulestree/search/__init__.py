"""From the rows of many nodes at once, to count tables, to each column's best split, to the choice between them."""
