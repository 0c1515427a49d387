# An agent in plain Python. It needs only `cryptography` (Debian: python3-cryptography).
# Usage: python3 examples/search_agent.py [DIGEST_OF_ACCEPTED_TERMS]. docs/writing-an-agent.md explains it.
import base64, hashlib, json, os, re, sys, time, urllib.error, urllib.request, uuid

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


def send(path, body=None, token=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(URL + path, data, {"Content-Type": "application/json"})
    if token:
        # The signature is needed only where the terms ask for one. A redirect gets neither header.
        claims = {"aud": URL, "iat": int(time.time()), "jti": str(uuid.uuid4()), "digest": digest(data or b"")}
        request.add_unredirected_header("UIM-Signature", sign(claims))
        request.add_unredirected_header("Authorization", "Bearer " + token)
    return urllib.request.urlopen(request, timeout=60)


def terms(version):
    text = send("/policies/" + version).read()
    if digest(text) != version:
        sys.exit("The service sent other terms than those asked for.")
    return text.decode()


def offer(version):
    return f"{terms(version)}\nTo accept, run this again with {version}"


def token_under(version):
    policy = json.loads(terms(version))
    document = policy if isinstance(policy, dict) else {"@graph": policy}
    return json.load(send("/pat/issue", {
        "agent_id": AGENT_ID,
        "signed_policy": sign({**document, "aud": URL, "exp": int(time.time()) + 120, "jti": str(uuid.uuid4())}),
        "agent_public_key": key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo).decode(),
    }))["uim-pat"]


try:
    in_effect = re.search(r'(sha256:\w+)>; rel="canonical"', send("/uim-policy.json").headers["Link"])[1]
    if len(sys.argv) != 2:
        sys.exit(offer(in_effect))
    # Terms that have been replaced still buy tokens until their end.
    token = token_under(sys.argv[1])
    print(json.load(send("/uim/execute", {"intent_uid": "example.com:search:v1", "parameters": {"query": "lamp"}}, token)))
    usage = json.load(send("/pat/usage", token=token))
    print("Owed:", usage["balances"])
    for notice in usage["notices"]:
        print(f"New terms, to be signed by {notice['deadline']}:\n{offer(notice['digest'])}", file=sys.stderr)
except urllib.error.HTTPError as error:
    refusal = error.read().decode()
    sys.exit(f"{error.code} {refusal}" + (f"\n{offer(in_effect)}" if "UIM-POL-003" in refusal else ""))
