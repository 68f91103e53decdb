"""From a question to an answer. Start reading at `agent`."""
