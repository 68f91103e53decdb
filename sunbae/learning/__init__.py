"""What the team teaches Sunbae: marks, verified answers, hand-offs, corrections and rehearsals."""
