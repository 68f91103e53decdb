"""Which files of a codebase are not worth indexing, or must not be indexed."""

import re
from pathlib import PurePosixPath

from ingest.files import UnreadableFile, decode

MAX_CODE_BYTES = 2**20

VENDORED = "Vendored code is left out."
GENERATED = "Generated files are left out."

# The extensions that count as code in a folder source. In a repository every text file does.
_CODE_ENDINGS = frozenset(
    """py pyi ts mts cts tsx js jsx mjs cjs java kt kts go rs c h cc cpp hpp cs swift scala rb php
    dart lua ex exs sh bash sql tf proto graphql vue svelte gradle""".split()
)
# Folder names that hold third-party code.
_VENDORED = frozenset(
    """node_modules bower_components vendor vendors vendored _vendor third_party third-party
    thirdparty Pods Carthage site-packages .venv venv .yarn""".split()
)
# Folder names that hold build output.
_BUILT = frozenset("dist generated __generated__ __pycache__ __snapshots__ .next".split())
# File names that usually hold secrets.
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
# A comment near the top of a file that says it is generated.
_GENERATED_MARK = re.compile(
    r"^\W+(?:@generated\b|.*\bgenerated\b.*\bDO NOT (?:EDIT|MODIFY)"
    r"|(?:this (?:file|code) (?:is|was|has been) )?auto(?:matically |-| )?generated"
    r"(?: (?:by|from|file|code)\b|\W*$))",
    re.IGNORECASE | re.MULTILINE,
)
# A file whose lines average more characters than this counts as minified.
_MINIFIED_LINE = 500
# How many bytes at the start of a file are tested for binary data.
_BINARY_TEST_BYTES = 8000


def is_code(name: str) -> bool:
    return PurePosixPath(name).suffix.lower()[1:] in _CODE_ENDINGS


def find_excluded_folder(path: str) -> tuple[str, str] | None:
    """Return the vendored or built folder that holds a file and the reason to skip it, or None."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, start=1):
        if name in _VENDORED or name in _BUILT:
            return "/".join(folders[:depth]), VENDORED if name in _VENDORED else GENERATED
    return None


def screen_name(path: str, size: int) -> None:
    """Raise `UnreadableFile` if a file's name or size rules it out."""
    name = path.rpartition("/")[2]
    if _SECRET.fullmatch(name):
        raise UnreadableFile("Files that usually hold secrets are never read.")
    if _LOCK.fullmatch(name):
        raise UnreadableFile("Lock files are left out.")
    if _GENERATED_NAME.fullmatch(name):
        raise UnreadableFile(GENERATED)
    if size > MAX_CODE_BYTES:
        raise UnreadableFile(f"Source files over {MAX_CODE_BYTES >> 20} MB are left out; split it.")


def decode_source_file(data: bytes, is_prose: bool = False) -> str:
    """Return a file's text, with its lines numbered as git numbers them.

    Raises `UnreadableFile` for a binary file, a Git LFS pointer, and generated or minified code.
    """
    try:
        # Zero bytes mean binary data, as they do to git, unless they look like UTF-16: frequent,
        # and nearly all at even offsets or nearly all at odd ones.
        fewer, more = sorted(data[start:_BINARY_TEST_BYTES:2].count(0) for start in (0, 1))
        if more and (fewer * 8 > more or more * 20 < len(data[:_BINARY_TEST_BYTES])):
            raise UnreadableFile
        # git does not end a line at a lone carriage return, so among newlines it becomes a space.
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
