"""From a query to hits: candidates, ranking, reranking and scores. Start at `view`."""
