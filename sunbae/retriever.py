"""Sunbae's search as a LlamaIndex retriever."""

from collections.abc import Callable

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from index.search.hit import Hit


class Retriever(BaseRetriever):
    """Adapts a search function to LlamaIndex, with one node for each hit."""

    def __init__(self, search: Callable[[str], list[Hit]]) -> None:
        super().__init__()
        self._search = search

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(node=_to_node(hit), score=hit.score)
            for hit in self._search(query_bundle.query_str)
        ]


def _to_node(hit: Hit) -> TextNode:
    metadata = {
        "title": hit.title,
        "url": hit.url,
        "source": hit.source,
        "last_edited_time": hit.last_edited_time,
    }
    return TextNode(id_=hit.id, text=hit.passage or hit.title, metadata=metadata)
