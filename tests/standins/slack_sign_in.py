"""The Slack stand-in as an OpenID Connect provider, for Sign in with Slack."""

import base64
import hashlib
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.standins.server import Response
from tests.standins.slack_bot import SlackWithBot


@cache
def signing_key(name="Slack's"):
    """Keys of different names differ, but have the same id."""
    return RSAKey.generate_key(2048, {"kid": "one"})


class SlackWithSignIn(SlackWithBot):
    """`visitor` is who is signed in at Slack, or None for someone who presses Cancel."""

    client_id, client_secret = "1.2", "client-" + "secret-stand-in"
    redirect_url = visitor = key = None

    def __init__(self):
        super().__init__()
        # These replace claims of the next ID tokens.
        self.claims, self._codes = {}, {}

    def respond(self, request):
        match request.path:
            case "/.well-known/openid-configuration":
                return Response(self._discovery())
            case "/openid/connect/keys":
                return Response(KeySet([signing_key()]).as_dict(private=False))
            case "/openid/connect/authorize":
                return self._authorize(request.query)
            case "/api/openid.connect.token":
                return Response(self._exchange(dict(parse_qsl(request.body.decode()))))
        return super().respond(request)

    def _discovery(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/openid/connect/authorize",
            "token_endpoint": f"{self.url}/api/openid.connect.token",
            "jwks_uri": f"{self.url}/openid/connect/keys",
            "response_types_supported": ["code"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def _authorize(self, query):
        wanted = {"client_id": self.client_id, "redirect_uri": self.redirect_url}
        scopes = set(query["scope"].split())
        if (wanted | {"response_type": "code"}).items() - query.items() or not (
            {"openid"} <= scopes <= {"openid", "profile", "email"}
        ):
            return Response(b"Something went wrong when authorizing this app.", 400)
        code = secrets.token_hex()
        self._codes[code] = self.visitor, query
        reply = {"code": code} if self.visitor else {"error": "access_denied"}
        location = f"{self.redirect_url}?{urlencode(reply | {'state': query['state']})}"
        return Response(b"", 302, {"Location": location})

    def _exchange(self, form):
        user, query = self._codes.pop(form.get("code"), (None, {}))
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        faults = {
            "bad_client_secret": form.get("client_secret") != self.client_secret,
            "bad_redirect_uri": form.get("redirect_uri") != self.redirect_url,
            "invalid_code": not user or query.get("code_challenge", challenge) != challenge,
        }
        if error := next((name for name, is_so in faults.items() if is_so), None):
            return {"ok": False, "error": error}
        now = int(time.time())
        claims = {
            **{"iss": self.url, "sub": user, "aud": self.client_id, "nonce": query["nonce"]},
            **{"iat": now, "exp": now + 300},
            "https://slack.com/user_id": user,
            "https://slack.com/team_id": self.users[user]["team_id"],
        }
        header = {"alg": "RS256", "kid": "one"}
        id_token = jwt.encode(header, claims | self.claims, self.key or signing_key())
        return {"ok": True, "access_token": "user", "token_type": "Bearer", "id_token": id_token}
