"""Cameras and LiDARs, as the Python API and the command line offer them."""
