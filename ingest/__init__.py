"""Sources, file parsers and the engine that syncs them into the index."""
