from tests.sunbae.learning.conftest import LEAVE


def test_pages_that_differ_in_a_figure_are_listed_across_languages(cli, pages, entailment):
    leave, korean, *_ = pages(
        leave=LEAVE,
        korean="# 휴가\n\n연차 휴가는 모두 20일입니다.",
        sick="# Sick leave\n\nEveryone gets 10 days of sick leave.",
        meals="# Meals\n\nA late dinner is paid up to 30,000 won.",
        agreeing="# 식대\n\n야근 저녁 식대는 3만 원까지 지급됩니다.",
    )
    (conflict,) = cli("inspect", "--conflicts", "--json").json["conflicts"]
    assert {(passage["url"], passage["text"]) for passage in conflict["passages"]} == {
        (leave, "Everyone gets 15 days of annual leave."),
        (korean, "연차 휴가는 모두 20일입니다."),
    }
    cli("curate", "supersede", leave, korean)
    assert "none" in cli("inspect", "--conflicts").out


def test_without_the_model_it_fails_and_does_not_report_none(cli, home, pages):
    (home / "sunbae.toml").write_text('[search]\nentailment = "none"\n')
    pages(copy=LEAVE.replace("15", "20"))
    failed = cli("inspect", "--conflicts")
    assert failed.status == 1 and "[search] entailment" in failed.err
