"""The web page and the HTTP API. Each request reads as its caller's viewer."""
