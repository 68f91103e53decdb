"""Sources, file readers and the engine that syncs them into the index."""
