"""Links to a repository's files on GitHub or GitLab, or else on this disk."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

# A remote in scp's form, such as git@host:team/repo.
_SCP = re.compile(r"(?:[^@/]+@)?([\w.-]+\.\w+|(?<=@)[\w-]+):(?!//)/?(.+)")
# GitHub's and GitLab's hosts for SSH over port 443, with the web hosts that they stand for.
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


@dataclass(frozen=True, slots=True)
class Forge:
    """The site that hosts a repository, used to build links to its files."""

    # The start of every link. The commit and the path follow it, or only the path in a file: URL.
    base: str

    @classmethod
    def of(cls, remote: str, kind: str | None, folder: Path) -> "Forge":
        """Return the forge for a remote, or one that links into `folder` if it has no website.

        `kind` is "github" or "gitlab". If it is None, the host's name decides.
        """
        web = web_address(remote)
        if web is None:
            return cls(folder.as_uri())
        is_gitlab = kind == "gitlab" if kind else "gitlab" in urlsplit(web).netloc
        return cls(f"{web}/-/blob" if is_gitlab else f"{web}/blob")

    def url(self, commit: str, path: str) -> str:
        place = self.base if self.base.startswith("file:") else f"{self.base}/{commit}"
        return f"{place}/{quote(path, errors='surrogateescape')}"


def web_address(remote: str) -> str | None:
    """Return a remote's web address, or None if it has none.

    Only the scheme, host and path are used, so that no credential can end up in a link.
    """
    if scp := _SCP.fullmatch(remote):
        remote = f"ssh://{scp[1]}/{scp[2]}"
    scheme, _, rest = remote.partition("://")
    # Split by hand: a URL parser would take a password with a slash in it for part of the path.
    host, _, path = re.split("[?#]", rest.rpartition("@")[2])[0].partition("/")
    if scheme not in ("http", "https", "ssh", "git", "git+ssh") or not (host and path):
        return None
    if scheme not in ("http", "https"):
        scheme, host = "https", host.partition(":")[0]
    path = quote(path.strip("/").removesuffix(".git"), safe="/%")
    return f"{scheme}://{_SSH_HOSTS.get(host, host)}/{path}"
