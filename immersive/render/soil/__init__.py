"""Loose soil, its dust, and ghosts: what is drawn only while somebody digs."""
