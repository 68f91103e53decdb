"""The records that are stored for Notion, and their parsing from the API's JSON."""
