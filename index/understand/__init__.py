"""Understanding a question: its courtesies, its misspellings, and the ids and phrases in it."""
