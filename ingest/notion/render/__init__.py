"""Notion records as documents. Nothing here does I/O."""
