"""Source code as documents, whether it comes from a repository or a folder."""
