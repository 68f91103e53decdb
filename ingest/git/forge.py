"""Links to a repository's files on the site that hosts it, or else on this disk."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from index.code_links import BITBUCKET_CLOUD
from ingest.git.settings import ForgeKind

# A remote in scp's form, such as git@host:team/repo.
_SCP = re.compile(r"(?:[^@/]+@)?([\w.-]+\.\w+|(?<=@)[\w-]+):(?!//)/?(.+)")
# The hosts for SSH over port 443, with the web hosts that they stand for.
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": BITBUCKET_CLOUD,
}
# Azure DevOps over SSH, with the organisation, the project and the repository.
_AZURE_SSH = re.compile(r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)")
# A remote on Bitbucket Data Center, with what comes before, the project and the repository.
_DATA_CENTER_REMOTE = re.compile(r"(.+?)(?:/scm)?/([^/]+)/([^/]+)")


@dataclass(frozen=True, slots=True)
class Forge:
    """The site that hosts a repository, used to build links to its files."""

    # The start of every link.
    base: str
    # The rest of a link, with fields for the commit and the path.
    ending: str = "/{commit}/{path}"
    # What a link to a commit has before the commit's id. Empty if there is no website.
    commits: str = ""

    @classmethod
    def of(cls, remote: str, kind: ForgeKind | None, folder: Path) -> "Forge":
        """Return the forge for a remote, or one that links into `folder` if it has no website.

        If `kind` is None, the address decides.
        """
        web = web_address(remote)
        if web is None:
            return cls(folder.as_uri(), "/{path}")
        host = urlsplit(web).netloc
        named = (name for name in ("gitlab", "bitbucket") if name in host)
        guessed: str = "azure" if "/_git/" in web else next(named, "github")
        match kind or guessed:
            case "azure":
                return cls(web, "?path=/{path}&version=GC{commit}", f"{web}/commit/")
            case "bitbucket" if host == BITBUCKET_CLOUD:
                return cls(f"{web}/src", commits=f"{web}/commits/")
            case "bitbucket":
                page = _data_center_page(web)
                return cls(f"{page}/browse", "/{path}?at={commit}", f"{page}/commits/")
            case "gitlab":
                return cls(f"{web}/-/blob", commits=f"{web}/-/commit/")
        return cls(f"{web}/blob", commits=f"{web}/commit/")

    def url(self, commit: str, path: str) -> str:
        return self.base + self.ending.format(
            commit=commit, path=quote(path, errors="surrogateescape")
        )

    def commit_url(self, commit: str) -> str:
        """Return the link to a commit, or "" if the repository has no website."""
        return self.commits and self.commits + commit


def _data_center_page(web: str) -> str:
    """Return a repository's page on Bitbucket Data Center, from that page or its remote."""
    remote = _DATA_CENTER_REMOTE.fullmatch(web)
    if "/repos/" in web or not remote or "://" not in remote[1]:
        return web.removesuffix("/browse")
    site, project, repository = remote.groups()
    owner = f"users/{project[1:]}" if project.startswith("~") else f"projects/{project.upper()}"
    return f"{site}/{owner}/repos/{repository}"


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
    if azure := _AZURE_SSH.fullmatch(f"{host}/{path}"):
        return "https://dev.azure.com/{}/{}/_git/{}".format(*azure.groups())
    return f"{scheme}://{_SSH_HOSTS.get(host, host)}/{path}"
