"""Reports that need the settings or the journal too: coverage, gaps, evaluation."""
