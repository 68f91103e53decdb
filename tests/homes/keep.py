"""Writes a small home of today's format, for later versions to open: `python -m tests.homes.keep`.

Its company is fiction. Run it once for each new format, and never change a folder that it wrote.
"""

import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from agent.journal import schema as journal
from index.store import schema as catalog
from sunbae.admin.backup import back_up
from sunbae.admin.erase import forget
from sunbae.app import Sunbae
from sunbae.home import Home
from sunbae.identity.credentials import CredentialStore
from sunbae.learning.curators import Curator
from sunbae.learning.marks import pin
from sunbae.learning.verified import add_answer
from sunbae.services import Services
from tests.repositories import Repo
from tests.standins.notion import Notion
from tests.standins.slack import Slack


def fill(home, notion, slack):
    ann, _ = slack.add_user("Ann"), slack.add_user("Bo")
    slack.post(slack.add_channel("leads", private=True, members=[ann]), ann, "Bonuses are frozen.")
    notion.add_page("Parking", "Staff park on level B3. 주차는 지하 3층.")
    pay, old = notion.add_page("Pay", "We pay in coins."), notion.add_page("Old", "Forget this.")
    notion.add_row(notion.add_database("Tasks"), "Paint")
    repo = Repo(home / "repo")
    repo.git("remote", "add", "origin", "https://git.example.com/acme/shop")
    repo.commit({"pay.py": "def refund():\n    pass\n"})
    (home / ".env").write_text(f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}\n")
    (home / "sunbae.toml").write_text(
        f'[sources.wiki]\nkind = "notion"\nbase_url = "{notion.url}"\nrequests_per_minute = 6000\n'
        f'root_readers = {{ "{notion.link(pay)}" = ["Ann"] }}\n\n'
        f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
        'private_channels = ["leads"]\n\n[sources.code]\nkind = "git"\npath = "repo"\n'
    )
    return notion.link(old)


def main():
    kept = Path(__file__).with_name(f"format-{len(catalog.MIGRATIONS)}-{len(journal.MIGRATIONS)}")
    with tempfile.TemporaryDirectory() as home, Notion() as notion, Slack() as slack:
        forgotten = fill(Path(home), notion, slack)
        with (Path(home) / "sunbae.toml").open("a") as settings:
            settings.write("\n[agent]\nkeep_days = 36500\n")
        with Services(Home.at(home)) as services:
            app, index = Sunbae(services), services.index
            app.sync()
            forget(services, forgotten)
            operator = Curator.operator(index.catalog)
            parking = app.search("Where do staff park?")[0].url
            add_answer(services, operator, "Which level is ours?", "Level B3.", [parking])
            pin(services, operator, parking, "Where does my car go?")
            services.journal.vote(
                app.ask("Where do staff park?", model="none", thread="t").id, "U1", True
            )
            back_up(services.config.home, index.catalog, services.journal, kept)
            # A backup leaves the tokens out.
            with closing(CredentialStore(services.config.home)) as credentials:
                credentials.create_token("U1")
                credentials.store.copy_to(kept / credentials.store.path.name)
        dump = subprocess.check_output([sys.executable, "-m", "sunbae", "--home", home, "dump"])
    (kept / "dump.jsonl").write_bytes(dump)
    (kept / "forgotten.txt").write_text(forgotten + "\n")


if __name__ == "__main__":
    main()
