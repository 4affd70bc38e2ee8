"""The HTTP API, and the page that `serve` and `site` share."""
