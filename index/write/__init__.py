"""Every write to the catalog and to Chroma."""
