"""Immersive beside VTK and Panda3D, on one DEM and the same views."""
