"""Growing and pruning a tree. Start reading at `grow`."""
