"""How a model does on labelled rows."""
