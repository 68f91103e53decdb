"""The queue of questions and the approval of plans, shared by the Slack bot and the web API."""
