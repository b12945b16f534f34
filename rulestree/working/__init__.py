"""Showing the working: `node` has the figures, `sheet` writes them out, `gains` and `whole` are what users hold."""
