"""Notion's "Markdown & CSV" export as a source."""
