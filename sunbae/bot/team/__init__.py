"""The team's part in Slack: hand-offs, curators' forms, corrections and the digest."""
