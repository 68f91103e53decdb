"""`doctor`'s checks of a Notion integration."""

from collections.abc import Iterator
from contextlib import closing

from ingest.notion.api.client import NotionApi, NotionApiError, NotionRequestError
from ingest.notion.live.token import is_personal, refuse_personal
from ingest.notion.settings import NotionSettings
from ingest.source_kind import Finding, Outcome


def diagnose_integration(settings: NotionSettings, token: str) -> Iterator[Finding]:
    """Check the token, that a page is shared, and each capability that a sync uses."""

    def is_forbidden(path: str, parameters: dict[str, str]) -> bool:
        try:
            next(api.paginate("GET", path, parameters)) if parameters else api.get(path)
        except NotionRequestError as refusal:
            return refusal.status == 403
        return False

    with closing(NotionApi(settings, token)) as api:
        refuse_personal(api, settings)
        if (settings.roots or settings.personal_token) and is_personal(api):
            which = "below `roots`" if settings.roots else "of its owner"
            yield "warning", f"The token is a personal one, so private pages {which} are indexed."
        try:
            only_pages = {"page_size": 1, "filter": {"property": "object", "value": "page"}}
            pages = next(api.paginate("POST", "search", only_pages))["results"]
            if not pages:
                yield (
                    "failed",
                    "Notion shows the integration no page; add it under a page's Connections.",
                )
                return
            yield "ok", "Notion takes the token."
            id, author = pages[0]["id"], pages[0].get("created_by", {}).get("id")
            lacking = {
                "Read content": is_forbidden(f"blocks/{id}/children", {"page_size": "1"}),
                "Read comments": settings.comments != "none"
                and is_forbidden("comments", {"block_id": id}),
                "Read user information": is_forbidden(f"users/{author}", {}),
            }
        except NotionApiError as error:
            raise api.outage_error(error) from None
    for capability in (name for name, lacks in lacking.items() if lacks):
        outcome: Outcome = "failed" if capability == "Read content" else "warning"
        yield outcome, f"The integration lacks “{capability}”; turn it on in its capabilities."
