"""Slack, from its API or from an export. Both keep messages as records and derive documents."""
