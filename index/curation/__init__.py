"""Reading what curators have typed: marks on documents, and verified answers."""
