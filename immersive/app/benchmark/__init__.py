"""`immersive bench`: the real frame loop, a wall and a camera, led by scripts and timed."""
