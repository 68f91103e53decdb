"""The ReAct agent: tools, evidence, models, and answers that can be checked."""
