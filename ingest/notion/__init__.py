"""Notion, read live through its API or from an export."""
