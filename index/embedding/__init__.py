"""Turning text into vectors, with any sentence-transformers model or a remote endpoint."""
