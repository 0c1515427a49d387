# An agent in plain Python. It needs only `cryptography` (Debian: python3-cryptography).
# Usage: python3 examples/search_agent.py [DIGEST_OF_ACCEPTED_TERMS]. docs/writing-an-agent.md explains it.
import base64, hashlib, json, os, sys, time, urllib.error, urllib.request, uuid

from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

URL = os.environ.get("PAT_URL", "http://localhost:4000")
AGENT_ID, KEY_FILE = "python-agent", "python-agent.pem"

if not os.path.exists(KEY_FILE):
    pem = Ed25519PrivateKey.generate().private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    with open(os.open(KEY_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(pem)
with open(KEY_FILE, "rb") as file:
    key = forms.load_pem_private_key(file.read(), None)


def sign(claims):
    encode = lambda data: base64.urlsafe_b64encode(data).rstrip(b"=")
    text = encode(b'{"alg":"EdDSA"}') + b"." + encode(json.dumps(claims).encode())
    return (text + b"." + encode(key.sign(text))).decode()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def call(path, body=None, token=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(URL + path, data, {"Content-Type": "application/json"})
    if token:
        # The signature is needed only where the terms ask for one. A redirect gets neither header.
        claims = {"aud": URL, "iat": int(time.time()), "jti": str(uuid.uuid4()), "digest": digest(data or b"")}
        request.add_unredirected_header("UIM-Signature", sign(claims))
        request.add_unredirected_header("Authorization", "Bearer " + token)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        sys.exit(f"{error.code} {error.read().decode()}")


policy = call("/uim-policy.json")
terms = json.dumps({name: value for name, value in policy.items() if name != "nonce"}, indent=2)
if sys.argv[1:] != [digest(terms.encode())]:
    sys.exit(f"{terms}\nTo accept, run this again with {digest(terms.encode())}")

token = call("/pat/issue", {
    "agent_id": AGENT_ID,
    "signed_policy": sign({**policy, "aud": URL}),
    "agent_public_key": key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo).decode(),
})["uim-pat"]

print(call("/uim/execute", {"intent_uid": "example.com:search:v1", "parameters": {"query": "lamp"}}, token))
print("Owed:", call("/pat/usage", token=token)["balances"])
