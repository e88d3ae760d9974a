"""Planning and the rover, as the API, the loop and the hands reach them."""
