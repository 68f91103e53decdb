"""The agent's own SQLite file: traces, conversations, votes and spending."""
