"""The company's people: their names, and the documents that name them."""
