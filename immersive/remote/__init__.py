"""Other programs' ways in."""
