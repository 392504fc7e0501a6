"""The scene graph and its renderers. Nothing here depends on the network."""
