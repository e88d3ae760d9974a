"""Several people in one world: the host, its guests, the instructor, and replays."""
