"""A server for the clients of PANGU. docs/pangu.md lists its requests."""
