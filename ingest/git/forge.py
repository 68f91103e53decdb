"""Links to a repository's files on GitHub or GitLab, or else on this disk."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

_SCP = re.compile(r"(?:[^@/]+@)?([\w.-]+\.\w+|(?<=@)[\w-]+):(?!//)/?(.+)")
# The hosts that these two keep for SSH over port 443.
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


@dataclass(frozen=True, slots=True)
class Forge:
    # Before the commit and the path; on a disk, before the path alone.
    base: str

    @classmethod
    def of(cls, remote: str, kind: str | None, folder: Path) -> "Forge":
        web = web_address(remote)
        if web is None:
            return cls(folder.as_uri())
        is_gitlab = kind == "gitlab" if kind else "gitlab" in urlsplit(web).netloc
        return cls(f"{web}/-/blob" if is_gitlab else f"{web}/blob")

    def url(self, commit: str, path: str) -> str:
        place = self.base if self.base.startswith("file:") else f"{self.base}/{commit}"
        return f"{place}/{quote(path, errors='surrogateescape')}"


def web_address(remote: str) -> str | None:
    """Built from the host and the path alone, so that no credential can come along."""
    if scp := _SCP.fullmatch(remote):
        remote = f"ssh://{scp[1]}/{scp[2]}"
    scheme, _, rest = remote.partition("://")
    # Not a URL parser, to which a password with a slash in it is part of the path.
    host, _, path = re.split("[?#]", rest.rpartition("@")[2])[0].partition("/")
    if scheme not in ("http", "https", "ssh", "git", "git+ssh") or not (host and path):
        return None
    if scheme not in ("http", "https"):
        scheme, host = "https", host.partition(":")[0]
    path = quote(path.strip("/").removesuffix(".git"), safe="/%")
    return f"{scheme}://{_SSH_HOSTS.get(host, host)}/{path}"
