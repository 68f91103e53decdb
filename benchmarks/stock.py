"""The peer: LlamaIndex's SentenceSplitter, the same model in float32, and Chroma.

python -m benchmarks.stock sync STORE FOLDER
python -m benchmarks.stock search STORE QUERY
"""

import sys
from pathlib import Path

import chromadb
from sentence_transformers import SentenceTransformer

from index.settings import EmbeddingSettings


class Stock:
    def __init__(self, store: Path) -> None:
        self._model = SentenceTransformer(EmbeddingSettings().model).float()
        client = chromadb.PersistentClient(store, chromadb.Settings(anonymized_telemetry=False))
        self.collection = client.get_or_create_collection("stock", embedding_function=None)

    def sync(self, folder: Path) -> None:
        from llama_index.core.node_parser import SentenceSplitter

        splitter = SentenceSplitter()
        chunks = [
            (file.stem, text)
            for file in sorted(folder.rglob("*.md"))
            for text in splitter.split_text(file.read_text("utf-8"))
        ]
        texts = [text for _, text in chunks]
        self.collection.add(
            ids=[str(number) for number in range(len(chunks))],
            embeddings=self._model.encode(texts, normalize_embeddings=True),
            documents=texts,
            metadatas=[{"file": name} for name, _ in chunks],
        )

    def search(self, query: str) -> list[str]:
        vector = self._model.encode(query, normalize_embeddings=True)
        found = self.collection.query(query_embeddings=[vector], n_results=50)
        return list(dict.fromkeys(metadata["file"] for metadata in found["metadatas"][0]))


if __name__ == "__main__":
    command, store, argument = sys.argv[1:]
    if command == "sync":
        Stock(Path(store)).sync(Path(argument))
    else:
        print(Stock(Path(store)).search(argument)[:5])
