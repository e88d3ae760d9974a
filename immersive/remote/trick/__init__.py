"""A client of NASA Trick's variable server, and a stand-in for that."""
