"""Traverses in JSON, GeoJSON, CSV and KML."""
