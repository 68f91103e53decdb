"""The web page and the HTTP API. Both see only what everyone may see."""
