"""An OpenAI-compatible embeddings endpoint, in front of a real embedder."""

from tests.standins.server import Loopback, Response


class Embeddings(Loopback):
    status = 200

    def __init__(self, embedder):
        self._embedder, self.requests = embedder, []

    @property
    def settings(self):
        return f'[embedding]\nmodel = "m"\nbase_url = "{self.url}/v1"\n'

    def respond(self, request):
        self.requests.append(request)
        if request.path != "/v1/embeddings":
            return Response({"error": {"message": "no such route"}}, 404)
        # The vectors are not of unit length, and not in order, since neither is promised.
        vectors = (3 * self._embedder.embed_passages(request.json["input"])).tolist()
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return Response({"data": data[::-1]}, self.status)
