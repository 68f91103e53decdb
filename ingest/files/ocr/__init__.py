"""Reading the text of scans and screenshots."""
