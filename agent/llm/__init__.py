"""Chat models: messages, the endpoint, the local model, and parsing a reply."""
