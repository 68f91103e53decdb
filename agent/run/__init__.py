"""One question's state, budget and prompt."""
