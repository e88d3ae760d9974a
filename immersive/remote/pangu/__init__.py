"""A server for the clients of PANGU. docs/formats/protocols.md lists its requests."""
