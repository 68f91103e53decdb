"""Checking a model's draft against its evidence."""
