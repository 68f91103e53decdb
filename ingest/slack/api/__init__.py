"""Requests to Slack's Web API."""
