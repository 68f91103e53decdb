"""The operator's tasks: add, remove, forget, backup and doctor."""
