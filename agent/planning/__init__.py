"""Drafting a plan and running it."""
