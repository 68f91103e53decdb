"""Slack records as documents. Nothing here makes a request."""
