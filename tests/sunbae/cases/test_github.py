"""A GitHub source through the command line."""

from contextlib import closing

from index.viewer import Viewer
from sunbae.home import Home
from sunbae.services import Services
from tests.standins.github import GitHub, error


def test_a_private_repository_is_checked_synced_limited_and_inspected(cli, home):
    with GitHub() as github:
        shop = github.repository("acme/shop", private=True)
        pull = shop.pull("Round refunds up", "The card processor wants whole coins.", ["pay.py"])
        shop.comment(pull, f"My token is {github.token}."), shop.review(pull)
        shop.line_comment(pull, "Why?")
        shop.merge(pull, "a" * 40, [("b" * 40, "Round", pull["created_at"])])
        settings = (
            f'[sources.talk]\nkind = "github"\nrepositories = ["acme/shop"]\n'
            f'base_url = "{github.base_url}"\nrequests_per_minute = 600000\n'
        )
        (home / "sunbae.toml").write_text(settings)
        (home / ".env").write_text(f"GITHUB_TOKEN={github.token}\n")

        def findings(*flags):
            checks = cli("doctor", "--json", *flags).json["checks"]
            return [(c["outcome"], c["detail"]) for c in checks if c["name"].startswith("source")]

        refused = cli("sync")
        assert refused.status == 2 and "everyone = true" in refused.err
        assert [outcome for outcome, _ in findings()] == ["failed"]
        (home / "sunbae.toml").write_text(f'{settings}readers = ["U1"]\n')
        assert cli("sync", "--json").json["sources"][0]["masked"] == 1
        assert github.token not in cli("dump").out
        with closing(Services(Home(home))) as services:
            assert [len(services.view(Viewer(user)).ids("")) for user in ("U1", "U2")] == [2, 0]

        issue = shop.issue("New")
        assert cli("sync", shop.url(issue), "--json").json["sources"][0]["added"] == 2
        assert "Indexed from talk" in cli("inspect", shop.url(issue)).out
        assert cli("inspect", "--verify").status == 0

        live = findings("--live")
        assert len(live) == 12 and {outcome for outcome, _ in live} == {"ok"}
        assert "acme" not in str(live)
        github.fault = lambda path, _: error(403, "No") if "/pulls" in path else None
        ((outcome, detail),) = findings()
        assert outcome == "failed" and "read access to Issues and Pull requests" in detail
        assert ("failed", "GET pulls/*/reviews: HTTP 403.") in findings("--live")
