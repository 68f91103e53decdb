"""What the index holds, what it left out, and who can see what."""
