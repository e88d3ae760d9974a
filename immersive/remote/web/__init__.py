"""The browser's display and the instructor's page. docs/browser.md describes the routes."""
