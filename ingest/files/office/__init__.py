"""Readers of Word, Excel, PowerPoint and Hangul files, in their current and older formats."""
