"""Affinities: how strongly pairs of cells, or of nodes, belong together. One file for each kind."""
