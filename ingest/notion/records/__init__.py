"""Notion's JSON as the records that are stored."""
