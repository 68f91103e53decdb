"""The queue of questions and the approval of plans, shared by the front doors."""
