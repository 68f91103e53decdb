import pytest

from ingest.notion.signed_urls import strip_signature

URL = "https://x.test/a.pdf"


@pytest.mark.parametrize(
    "query",
    [
        "?id=1&signature=abc",
        "?id=1&amp;signature=abc",
        "?signature=abc&expirationTimestamp=1",
        "?X-Amz-Signature=abc",
        "?X-Amz-Credential=a,b&X-Amz-Signature=abc",
        "?x-amz-signature=abc",
    ],
)
@pytest.mark.parametrize("around", ["{}", "<{}>", "[a]({}) b", "[{}]", "{}, next", "{}\nnext"])
def test_a_signature_goes_and_what_surrounds_its_link_stays(query, around):
    assert strip_signature(around.format(URL + query)) == around.format(URL)


@pytest.mark.parametrize(
    "text",
    [f"{URL}?page=2", f"{URL}?email_signature=on", "Ready? signature=yours", f"[a]({URL}?b)X-Amz-"],
)
def test_any_other_query_stays(text):
    assert strip_signature(text) == text
