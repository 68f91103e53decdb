"""Readers of the formats that are text: plain text, Markdown, HTML and CSV."""
