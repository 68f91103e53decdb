"""Turning text into search terms and chunks. Nothing here does I/O."""
