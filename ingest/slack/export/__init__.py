"""The source that reads a Slack export."""
