"""The browser's display and the instructor's page. docs/formats/protocols.md has the routes."""
