"""The searchable copy of what a company knows: catalog, chunks, vectors and search."""
