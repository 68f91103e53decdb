"""A git repository's committed files as a source."""
