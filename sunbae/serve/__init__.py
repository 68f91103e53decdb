"""The one long-running process: servers, scheduled syncs and alerts."""
