"""Finding the lines, columns and tables among positioned words, from a PDF or from OCR."""
