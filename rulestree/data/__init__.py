"""From pandas to arrays: columns, their cells, the conditions on them, and the coded table."""
