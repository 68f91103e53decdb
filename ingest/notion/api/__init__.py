"""Requests to Notion's API."""
