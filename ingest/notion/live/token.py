"""Telling an integration's token from a person's, which reads that person's private pages."""

from index.errors import UsageError
from ingest.notion.api.client import NotionApi, NotionRequestError, NotionUnavailable
from ingest.notion.settings import NotionSettings


def is_personal(api: NotionApi) -> bool:
    """Whether the token may be a personal one. Raises `SunbaeError` if Notion does not say.

    What such a token answers is not documented, so anything but an integration's answer counts.
    """
    try:
        own = api.get("users/me")
    except NotionRequestError:
        return True
    except NotionUnavailable as error:
        raise api.outage_error(error) from None
    return ((own.get("bot") or {}).get("owner") or {}).get("type") != "workspace"


def refuse_personal(api: NotionApi, settings: NotionSettings) -> None:
    """Raise `UsageError` for a personal token, unless the settings narrow it or accept it."""
    if not (settings.roots or settings.personal_token) and is_personal(api):
        raise UsageError(
            f"{settings.token_env} is not an internal integration's secret, and a personal token "
            "would index its owner's private pages for everyone; use an integration's, name the "
            "pages in `roots`, or set `personal_token = true`."
        )
