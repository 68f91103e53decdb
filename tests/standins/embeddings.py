"""An OpenAI-compatible embeddings endpoint, in front of a real embedder."""

from openai.types import CreateEmbeddingResponse

from tests.standins.server import Loopback, Response


class Embeddings(Loopback):
    status = 200

    def __init__(self, embedder, indexes="all"):
        """`indexes` says which vectors have one: "all", "none", or as at Gemini "all but 0"."""
        self._embedder, self._indexes, self.requests = embedder, indexes, []

    @property
    def settings(self):
        return f'[embedding]\nmodel = "m"\nbase_url = "{self.url}/v1"\n'

    def respond(self, request):
        self.requests.append(request)
        if request.path != "/v1/embeddings":
            return Response({"error": {"message": "no such route"}}, 404)
        # The vectors are not of unit length, and not in order, since neither is promised.
        vectors = (3 * self._embedder.embed_passages(request.json["input"])).tolist()
        data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
        reply = {"object": "list", "model": "m", "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        CreateEmbeddingResponse.model_validate(reply | {"data": data})
        for item in {"all": [], "none": data, "all but 0": data[:1]}[self._indexes]:
            del item["index"]
        in_order = self._indexes == "none"
        return Response(reply | {"data": data if in_order else data[::-1]}, self.status)
