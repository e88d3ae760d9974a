"""A small body's ground, which is drawn among the objects."""
