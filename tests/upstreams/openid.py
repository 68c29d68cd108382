"""A fake OpenID provider in Keycloak's manner: discovery, keys, the code flow and exchange."""

import time
from base64 import b64encode, urlsafe_b64encode
from functools import cache
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.upstreams.server import FakeServer, Response

CLIENT_ID, CLIENT_SECRET = "sheaf", "client-secret"
BASIC = "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()


@cache
def signing_key(_name):
    return rsa.generate_private_key(65537, 2048)


class FakeOpenId(FakeServer):
    def __init__(self):
        super().__init__()
        self.issuer = f"{self.origin}/realms/archive"
        self.published = ["first"]
        self.at_the_browser = {}
        """The claims of whoever is signed in at the provider."""
        self.exchanges = []
        self._asked = None

    def token(self, *, kid="first", signed_by=None, **claims):
        now = int(time.time())
        usual = {"iss": self.issuer, "sub": "user-1", "iat": now, "exp": now + 300, "typ": "Bearer"}
        given = {name: value for name, value in (usual | claims).items() if value is not None}
        key = jwt.Key.load(signing_key(signed_by or kid), "RS256")
        return jwt.encode(given, key, "RS256", {"kid": kid})

    def answer(self, request):
        match request.path.removeprefix("/realms/archive"):
            case "/.well-known/openid-configuration":
                paths = {"jwks_uri": "certs", "token_endpoint": "token"}
                paths["authorization_endpoint"] = "auth"
                endpoints = {name: f"{self.issuer}/{path}" for name, path in paths.items()}
                return Response({"issuer": self.issuer, **endpoints})
            case "/certs":
                for_encryption = self._jwk("first") | {"kid": "e", "use": "enc", "alg": "RSA-OAEP"}
                return Response({"keys": [for_encryption, *map(self._jwk, self.published)]})
            case "/auth":
                self._asked = request.query
                answer = urlencode({"code": "the-code", "state": self._asked["state"]})
                return Response("", 302, {"Location": f"{self._asked['redirect_uri']}?{answer}"})
            case "/token" if request.headers["Authorization"] == BASIC:
                return self._issue(dict(parse_qsl(request.body.decode())))
        return Response({"error": "invalid_client"}, 401)

    def _jwk(self, name):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key(name).public_key(), as_dict=True)
        return public | {"kid": name, "use": "sig", "alg": "RS256"}

    def _issue(self, form):
        if form["grant_type"].endswith(":token-exchange"):
            self.exchanges.append(form)
            return Response({"access_token": self.token(aud=form["audience"]), "expires_in": 300})
        asked, self._asked = self._asked, None
        digest = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode()
        if not asked or digest.rstrip("=") != asked["code_challenge"]:
            return Response({"error": "invalid_grant"}, 400)
        claims = {"aud": CLIENT_ID, "nonce": asked["nonce"], "typ": "ID"} | self.at_the_browser
        return Response({"id_token": self.token(**claims)})
