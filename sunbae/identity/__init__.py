"""Who asks over HTTP: personal tokens, the page's sessions, and Sign in with Slack."""
