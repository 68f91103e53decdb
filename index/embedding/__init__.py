"""Text as vectors, with any sentence-transformers model or an endpoint."""
