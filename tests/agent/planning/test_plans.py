import json
import re

import pytest

from agent.evidence import Evidence
from agent.tools.observations import Observation
from agent.tools.tool import Tool
from index.errors import UsageError
from index.filters import Filters
from index.search.hit import Hit
from tests.documents import Given, page
from tests.standins.chat import action, plan
from tests.standins.server import Response

QUESTION = "When will orders 12345 and 12347 arrive?"
ORDERS = {"12345": "ZYX987", "12347": "QWE456"}
PARCELS = {
    "ZYX987": "in transit, due 2026-11-03",
    "QWE456": "delayed by weather, due 2026-11-06",
}
FIND = [("find_order", f"Find order {order}") for order in ORDERS]
TRACK = [("get_shipping_status", f"Track order {order}") for order in ORDERS]
GOOD = plan(FIND[0], TRACK[0], FIND[1], TRACK[1])
CALLS = [
    ("find_order", {"order": "12345"}),
    ("get_shipping_status", {"tracking": "ZYX987"}),
    ("find_order", {"order": "12347"}),
    ("get_shipping_status", {"tracking": "QWE456"}),
]


class Found(Observation):
    result: Evidence | None = None

    def render(self):
        said = f"[{self.result.key}] {self.result.hit.passage}" if self.result else "Nothing."
        return f"{self.label}: {said}"


def shop(context):
    def found(tool, title, fact):
        if fact is None:
            return Found(tool=tool, status="empty")
        return Found(
            tool=tool, result=context.evidence_set.add(Hit.of(page(title), f"{title}: {fact}."))
        )

    def find_order(order: str):
        """Find an order's tracking number."""
        return found("find_order", f"Order {order}", ORDERS.get(order))

    def get_shipping_status(tracking: str):
        """Say where a parcel is, by its tracking number."""
        return found("get_shipping_status", f"Parcel {tracking}", PARCELS.get(tracking))

    return {f.__name__: Tool(f.__name__, f, Filters()) for f in (find_order, get_shipping_status)}


def model(*plans, scores=None):
    """Knows nothing but what its prompt says. The last plan repeats."""
    plans = list(plans)

    def reply(body):
        system, asked = (message["content"] for message in body["messages"][:2])
        if system.startswith("You plan"):
            return plans.pop(0) if len(plans) > 1 else plans[0]
        if system.startswith("You judge"):
            return json.dumps({"scores": scores})
        if order := re.search(r"This step: .* (\d+)$", asked):
            if "find_order(" in system:
                return json.dumps({"order": order[1]})
            known = re.search(rf"Order {order[1]}: (\w+)", asked)
            return json.dumps({"tracking": (known or order)[1]})
        facts = sorted(re.findall(r"(\[E\d\]) .*\nParcel (\w+): (.*)\.", asked))
        said = (f"The parcel {code} is {fact}. {key}" for key, code, fact in facts)
        return " ".join(said) or "NOT FOUND"

    return reply


@pytest.fixture
def planned(converse):
    def run(*replies, **options):
        return converse(QUESTION, *replies, **{"tools": shop, "plan": True} | options)

    return run


def calls(answer):
    return [(step.tool, step.args) for step in answer.steps]


def test_four_steps_carry_the_tracking_numbers_forward(planned):
    answer, chat = planned(model(GOOD))
    assert calls(answer) == CALLS
    assert answer.answer == (
        "The parcel ZYX987 is in transit, due 2026-11-03. [1] "
        "The parcel QWE456 is delayed by weather, due 2026-11-06. [2]"
    )
    assert (answer.mode, answer.usage.calls, len(answer.plans)) == ("plan", 6, 1)
    schema = chat.requests[0].json["response_format"]["json_schema"]["schema"]
    allowed = schema["properties"]["steps"]["items"]["properties"]["tool"]["enum"]
    assert allowed == ["find_order", "get_shipping_status"]


def test_a_plan_in_the_wrong_order_is_mended_and_approved_again(planned):
    shown = []
    wrong = plan(FIND[0], TRACK[1], FIND[1], TRACK[0])
    answer, chat = planned(model(wrong, GOOD), approve=lambda p: shown.append(p) or True)
    assert calls(answer) == [CALLS[0], ("get_shipping_status", {"tracking": "12347"}), *CALLS[1:]]
    assert "“Track order 12347” with get_shipping_status found nothing" in chat.prompt(3)
    assert shown == list(answer.plans) and len(shown) == 2
    assert "2026-11-03" in answer.answer and "2026-11-06" in answer.answer


def test_replanning_is_bounded(planned):
    answer, _ = planned(model(plan(TRACK[0])))
    assert (answer.status, len(answer.plans)) == ("not_found", 3)
    assert "Track order 12345" in answer.answer


def test_nothing_runs_before_approval_or_after_rejection(planned):
    answer, _ = planned(model(GOOD), approve=lambda plan: False)
    assert (answer.status, answer.steps, answer.usage.calls) == ("cancelled", (), 1)
    assert answer.plans[0].to_json() == json.loads(GOOD)


def test_an_edited_plan_runs_instead(planned):
    answer, _ = planned(model(GOOD), approve=lambda plan: {"steps": plan.steps[2:]})
    assert calls(answer) == CALLS[2:]


def test_a_given_plan_needs_no_planner_but_must_name_real_tools(planned):
    answer, _ = planned(model(), plan=json.loads(GOOD), approve=lambda plan: False)
    assert (calls(answer), answer.usage.calls) == (CALLS, 5)
    with pytest.raises(UsageError, match="no tool refund; choose from find_order"):
        planned(model(), plan=json.loads(plan(("refund", "Pay back"))))


def test_a_planner_that_invents_a_tool_is_corrected(planned):
    answer, chat = planned(model(plan(("refund", "Pay back")), GOOD))
    assert "there is no tool refund" in chat.prompt(1)
    assert calls(answer) == CALLS


@pytest.mark.parametrize(
    "reply",
    [
        action("get_shipping_status", tracking="ZYX987"),
        '{"tool": "get_shipping_status", "args": {"tracking": "ZYX987"}}',
    ],
)
def test_a_step_cannot_call_another_tool(planned, reply):
    answer, _ = planned(plan(FIND[0]), reply, model(GOOD))
    assert "may call only find_order" in answer.steps[0].observation
    assert calls(answer)[1:] == CALLS


def test_the_answer_rests_on_the_steps_results_alone(planned):
    answer, _ = planned(plan(FIND[0]), '{"order": "12345"}', "It is due 2026-11-03. [E1]")
    assert answer.mode == "quotes" and "11-03" not in answer.answer and "ZYX987" in answer.answer


def test_a_budget_that_ends_midway_answers_from_the_steps_so_far(planned):
    answer, _ = planned(model(GOOD), max_requests=4)
    assert (calls(answer), answer.usage.calls) == (CALLS[:2], 4)
    assert answer.answer == "The parcel ZYX987 is in transit, due 2026-11-03. [1]"


def test_high_effort_drafts_three_plans_and_runs_the_best_scored(planned):
    llm = {"plan": {"model": "thinker", "reasoning_effort": "high"}, "step": {"model": "quick"}}
    replies = model(plan(TRACK[0]), GOOD, plan(FIND[0]), scores=[2, 9, 4])
    answer, chat = planned(replies, effort="high", llm=llm)
    assert calls(answer) == CALLS
    used = [request.json["model"] for request in chat.requests]
    assert used == ["thinker"] * 4 + ["quick"] * 4 + ["scripted"] * 3


def test_an_endpoint_without_structured_output_still_plans(planned):
    reply = model(f"Here it is:\n```json\n{GOOD}\n```")
    refusal = Response({"error": {"message": "response_format is not supported"}}, 400)
    answer, _ = planned(lambda body: refusal if "response_format" in body else reply(body))
    assert calls(answer) == CALLS


def test_a_model_that_cannot_plan_gives_way_to_quotes(converse):
    answer, _ = converse("How many days of annual leave do I get?", "Sure!", plan=True)
    assert (answer.mode, answer.status, answer.usage.calls) == ("quotes", "answered", 2)
    assert "no usable plan" in answer.notice


def test_the_longest_plan_is_not_cut_short(planned):
    goal = "Find out, from the shop's records and the carrier's, all that is known of order 12345"
    longest = plan(*[("find_order", f"{n}. {goal}, and again {goal}") for n in range(8)])
    answer, _ = planned(longest, approve=lambda plan: False)
    assert [len(drafted.steps) for drafted in answer.plans] == [8]


def test_in_the_smallest_window_a_steps_arguments_are_not_cut_short(converse):
    query = "annual leave, " * 25
    given = {"steps": [{"goal": "Find the leave policy", "tool": "search_document"}]}
    answer, _ = converse("Leave?", json.dumps({"query": query}), plan=given, window=2048)
    assert answer.steps[0].args == {"query": query}


def test_a_step_sees_all_that_the_step_before_it_found(converse, index, sync):
    cities = ("Seoul", "Busan", "Tokyo", "Berlin")
    sync(Given(*(page(f"{city} office", f"Our office is on {city} Street.") for city in cities)))
    given = json.loads(plan(*[("search_document", "Find the offices")] * 2))
    _, chat = converse("Where are our offices?", '{"query": "office"}', plan=given, index=index)
    assert all(f"{city} Street" in chat.prompt(1) for city in cities)
