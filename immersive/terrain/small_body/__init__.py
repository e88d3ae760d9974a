"""Bodies that are no height field on a sphere: their shape files, cube maps, relief and rocks."""
