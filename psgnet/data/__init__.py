"""Readers. Each turns one way of storing frames into a `Clip`."""
