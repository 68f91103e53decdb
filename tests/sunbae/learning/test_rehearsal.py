import json
from datetime import timedelta

from tests.standins.chat import Chat
from tests.standins.github import GitHub


def test_each_question_is_answered_from_earlier_messages_beside_the_real_reply(cli, services):
    slack, ann, general = services.slack, services.ann, services.general
    bo, leads = slack.add_user("Bo"), slack.add_channel("leads", private=True, members=[ann])
    services.notion.add_page("Parking", "Staff park on level B3.")
    slack.post(leads, ann, "The wifi password is secretword.")
    old = slack.post(general, bo, "The printer is on floor 4, by the kitchen.")
    asked = slack.post(general, ann, "What is the wifi password?")
    slack.reply(general, asked, ann, "It is urgent.")
    slack.reply(general, asked, bo, "The wifi password is firstword.")
    preview = {"title": "What is new?", "from_url": "https://example.com", "text": "Why?"}
    slack.post(general, bo, "<https://example.com>", attachments=[preview])
    slack.post(general, bo, "Badges are collected at the front desk.")
    slack.post(general, ann, "Where are badges collected?")
    slack.post(general, bo, "At the front desk, laterword.")
    slack.post(general, ann, "Where is the printer?")
    slack.reply(general, old, bo, "The printer has moved, lastword.")
    services.configure(chat='private_channels = ["leads"]')
    cli("sync")
    before = cli("dump").out
    slack.log.clear()

    result = cli("rehearse", "#general", "--json").json
    wifi, badges, printer = result["questions"]
    assert (wifi["status"], wifi["reply"]) == ("not_found", "The wifi password is firstword.")
    assert "front desk" in badges["answer"] and badges["reply"] == "At the front desk, laterword."
    assert "floor 4" in printer["answer"] and printer["reply"] is None
    assert "laterword" not in badges["answer"] and "lastword" not in json.dumps(result)
    summary = result["summary"]
    assert (summary["questions"], summary["answered"]) == (3, 2) and "today" in summary["notice"]
    assert sum(topic["asked"] for topic in summary["lacking_pages"]) == 3
    assert cli("dump").out == before and not slack.log
    assert cli("inspect", "--usage", "--json").json["questions"] == 0

    with Chat("NOT FOUND") as chat:
        llm = f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"'
        services.configure(chat='private_channels = ["leads"]', rest=llm)
        assert "0 of 2" in cli("rehearse", general, "--last", 2).out
        prompts = [chat.prompt(number) for number in range(len(chat.requests))]
    assert "laterword" not in prompts[-1] and "Badges are collected" in prompts[-1]
    assert not any("lastword" in prompt or "secretword" in prompt for prompt in prompts)
    assert "did you mean general?" in cli("rehearse", "#genral").err


def test_what_was_later_written_on_github_is_not_read(cli, services, home):
    with GitHub() as github:
        shop, slack = github.repository("acme/shop"), services.slack
        pull = shop.pull("Round refunds up")
        shop.line_comment(pull, "Refunds are rounded up for the card processor.")
        for question in ("Why are refunds rounded up?", "Where is the zebra kept?"):
            github.now += timedelta(hours=3)
            slack.post(services.general, services.ann, question, at=github.now)
        shop.comment(pull, "Refunds are rounded up because of laterword.")
        shop.line_comment(pull, "Why are refunds rounded up?", hunk="+hunkword", line=2)
        shop.issue("Where the zebra is kept", "The zebra is kept in the yard.")
        services.configure(
            rest=f'[sources.talk]\nkind = "github"\nrepositories = ["acme/shop"]\n'
            f'base_url = "{github.base_url}"\nrequests_per_minute = 600000\n'
        )
        with (home / ".env").open("a") as secrets:
            print(f"GITHUB_TOKEN={github.token}", file=secrets)
        assert cli("sync").status == 0
    result = cli("rehearse", "#general", "--json").json
    refunds, zebra = result["questions"]
    assert "card processor" in refunds["answer"] and zebra["status"] == "not_found"
    assert "laterword" not in json.dumps(result) and "hunkword" not in json.dumps(result)
