"""The source that crawls Slack's API."""
