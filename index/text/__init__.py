"""Text as search terms and chunks. Nothing here does I/O."""
