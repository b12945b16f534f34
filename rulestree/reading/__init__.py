"""Reading tables as people save them: `grids` finds the cells and the header, `values` says what the cells hold."""
