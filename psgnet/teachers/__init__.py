"""Labels from physics, for training only."""
