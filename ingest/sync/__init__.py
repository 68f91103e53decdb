"""The kinds of source, and the engine that syncs, verifies and erases them."""
