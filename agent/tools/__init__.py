"""The agent's read-only tools, and the observations that they return."""
