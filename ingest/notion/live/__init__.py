"""The source that crawls Notion's API."""
