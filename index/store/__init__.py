"""Where the index is kept: the SQLite catalog, Chroma, and `Index`, which opens both."""
