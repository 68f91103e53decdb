"""A real git repository to commit to."""

import os
import subprocess

_ENVIRON = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, author="Jun Park"):
        who = ("-c", f"user.name={author}", "-c", "user.email=jun@example.com")
        done = subprocess.run(
            ["git", *who, *arguments],
            cwd=self.folder,
            env=_ENVIRON,
            check=True,
            capture_output=True,
        )
        return done.stdout.decode().strip()

    def write(self, files):
        """A file whose content is None is deleted."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, *flags, author="Jun Park", message="Change"):
        """Writes the files and commits all changes. Returns the commit's id."""
        self.write(files)
        self.git("add", "-Af")
        self.git("commit", "-q", "--allow-empty", "-m", message, *flags, author=author)
        return self.git("rev-parse", "HEAD")
