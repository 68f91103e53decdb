"""A home with a Slack workspace, some pages and a chat model, served in this process."""

import socket
from contextlib import ExitStack, contextmanager
from threading import Event
from types import SimpleNamespace

from index.embedding.prepared import load_prepared
from index.settings import DEFAULT_RERANKER
from sunbae.app import Sunbae
from sunbae.home import Home
from sunbae.serve.server import running_servers
from sunbae.services import Services
from tests.standins.chat import Chat
from tests.standins.slack_sign_in import SlackWithSignIn

QUESTION = "How many days of annual leave do I get?"
RIGHT = "You get 15 days of annual leave. [E1]"


def on_disk(home, word):
    """The files of the home that hold the word, as written or as a search term."""
    return [
        f.name for f in home.rglob("*") if f.is_file() and word.encode() in f.read_bytes().lower()
    ]


@contextmanager
def served(folder, settings="", bot=True, environ="", sign_in=False):
    with ExitStack() as stack:
        slack, chat = stack.enter_context(SlackWithSignIn()), stack.enter_context(Chat(RIGHT))
        mina, jun = slack.add_user("Mina Park", title="Designer"), slack.add_user("Jun Choi")
        general = slack.add_channel("general", members=[mina, jun])
        leads = slack.add_channel("leads", private=True, members=[jun])
        asked = slack.post(general, mina, "Who can fix a wrong invoice?")
        slack.reply(
            general, asked, jun, "I look after billing. <!channel> Void it & issue a new one."
        )
        slack.post(leads, jun, "The bonus pool is frozen.")
        (notes := folder / "notes").mkdir(parents=True)
        (notes / "leave.md").write_text("# Annual leave\n\nEveryone gets 15 days of annual leave.")
        (notes / "parking.md").write_text("# 주차장 이용 안내\n\n지하 3층을 이용하세요.")
        (notes / "tags.md").write_text(
            "# <img src=x onerror=alert(1)> tags\n\nWidgets use <script>alert(2)</script> tags."
        )
        tokens = f"SLACK_BOT_TOKEN={slack.token}\n" + f"SLACK_APP_TOKEN={slack.app_token}\n" * bot
        port = 0
        if sign_in:
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            slack.redirect_url = f"http://127.0.0.1:{port}/auth/slack/callback"
            settings += f'\n[serve]\nurl = "http://127.0.0.1:{port}"\nquestions_per_minute = 1000'
            tokens += f"SLACK_CLIENT_ID={slack.client_id}\n"
            tokens += f"SLACK_CLIENT_SECRET={slack.client_secret}\n"
        (folder / ".env").write_text(tokens + environ)
        (folder / "sunbae.toml").write_text(f"""
            [sources.notes]
            kind = "folder"
            path = "notes"
            [sources.chat]
            kind = "slack"
            base_url = "{slack.base_url}"
            requests_per_minute = 60000
            private_channels = ["leads"]
            [llm]
            context_window = 16384
            base_url = "{chat.base_url}"
            model = "m"
            check.model = "none"
            {settings}
        """)
        services = stack.enter_context(Services(Home.at(folder)))
        app = Sunbae(services)
        assert app.sync().exit_status == 0
        # On a new machine the reranker's download would outlast a test's deadlines.
        load_prepared(DEFAULT_RERANKER, "reranker")
        url, queue = stack.enter_context(running_servers(services, "127.0.0.1", port, Event()))
        people = {"mina": mina, "jun": jun, "general": general, "leads": leads}
        yield SimpleNamespace(
            app=app, services=services, url=url, queue=queue, slack=slack, chat=chat, **people
        )
