"""Which files of a codebase are not worth indexing, or must not be indexed."""

import re
from pathlib import PurePosixPath

from ingest.files import UnreadableFile, decode

MAX_CODE_BYTES = 2**20

VENDORED = "Vendored code is left out."
GENERATED = "Generated files are left out."

# The endings by which a folder's file counts as code. In a repository every text file does.
_CODE_ENDINGS = frozenset(
    """py pyi ts mts cts tsx js jsx mjs cjs java kt kts go rs c h cc cpp hpp cs swift scala rb php
    dart lua ex exs sh bash sql tf proto graphql vue svelte gradle""".split()
)
_VENDORED = frozenset(
    """node_modules bower_components vendor vendors vendored _vendor third_party third-party
    thirdparty Pods Carthage site-packages .venv venv .yarn""".split()
)
_BUILT = frozenset("dist generated __generated__ __pycache__ __snapshots__ .next".split())
_SECRET = re.compile(
    r"(?:\.env(?:[._-].*)?|.*\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd"
    r"|\.git-credentials|\.dockercfg|kubeconfig|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|credentials"
    r"|(?:.*[._-])?(?:secrets?|credentials?|service[_-]?account)(?:[._-].*)?"
    r"\.(?:json|ya?ml|toml|ini|properties|conf|txt|csv)"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?))",
    re.IGNORECASE,
)
_LOCK = re.compile(
    r".*[.-]lock(?:\.json|\.yaml|\.hcl|b|file)?|npm-shrinkwrap\.json|go(?:\.work)?\.sum"
    r"|Package\.resolved"
)
_GENERATED_NAME = re.compile(
    r".*(?:\.min\.(?:js|css)|\.(?:js|css)\.map|_pb2(?:_grpc)?\.pyi?|\.pb(?:\.gw)?\.\w+|\.svg"
    r"|[._]generated\.\w+|\.g\.dart|\.snap)"
)
_GENERATED_MARK = re.compile(
    r"^\W+(?:@generated\b|.*\bgenerated\b.*\bDO NOT (?:EDIT|MODIFY)"
    r"|(?:this (?:file|code) (?:is|was|has been) )?auto(?:matically |-| )?generated"
    r"(?: (?:by|from|file|code)\b|\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
_MINIFIED_LINE = 500


def is_code(name: str) -> bool:
    return PurePosixPath(name).suffix.lower()[1:] in _CODE_ENDINGS


def foreign_folder(path: str) -> tuple[str, str] | None:
    """The vendored or built folder that a file lies in, and the reason to leave it out."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, start=1):
        if name in _VENDORED or name in _BUILT:
            return "/".join(folders[:depth]), VENDORED if name in _VENDORED else GENERATED
    return None


def screen_name(path: str, size: int) -> None:
    """Raise `UnreadableFile` where a file's name or size already rules it out."""
    name = path.rpartition("/")[2]
    if _SECRET.fullmatch(name):
        raise UnreadableFile("Files that usually hold secrets are never read.")
    if _LOCK.fullmatch(name):
        raise UnreadableFile("Lock files are left out.")
    if _GENERATED_NAME.fullmatch(name):
        raise UnreadableFile(GENERATED)
    if size > MAX_CODE_BYTES:
        raise UnreadableFile(f"Source files over {MAX_CODE_BYTES >> 20} MB are left out; split it.")


def screened_text(data: bytes, is_prose: bool = False) -> str:
    """The file's text, with the line numbers that git gives it. Raises `UnreadableFile`."""
    try:
        # UTF-16 has its zeros at every other byte; anywhere else they mean binary, as to git.
        fewer, more = sorted(data[start:8000:2].count(0) for start in (0, 1))
        if more and (fewer * 8 > more or more * 20 < len(data[:8000])):
            raise UnreadableFile
        # Among Unix lines, a lone carriage return ends none.
        text = decode(
            re.sub(rb"\r(?!\r?\n)", b" ", data) if b"\n" in data and b"\0" not in data else data
        )
    except UnreadableFile:
        raise UnreadableFile("Binary files are left out.") from None
    if text.startswith("version https://git-lfs"):
        raise UnreadableFile("Files kept in Git LFS are left out.")
    head = "\n".join(line[:300] for line in text.split("\n", 10)[:10])
    is_minified = len(text) > _MINIFIED_LINE * (text.count("\n") + 4)
    if not is_prose and (is_minified or _GENERATED_MARK.search(head)):
        raise UnreadableFile(GENERATED)
    return text
