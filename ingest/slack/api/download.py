"""Downloading a file from Slack, without sending the token to any other host."""

import re
from functools import cached_property, partial

import httpx

from ingest.files import MAX_FILE_BYTES, UnreadableFile, check_file
from ingest.retry import TransientError
from ingest.slack.api.client import SlackApi, SlackRequestError, raise_if_transient
from ingest.slack.records.message import File

_MAX_REDIRECTS = 5
_WEB_PAGE = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE)
_SIGN_IN = re.compile(rb"(?:sign|log)[ _-]?in", re.IGNORECASE)


def may_see_token(url: httpx.URL, base_url: httpx.URL) -> bool:
    """Whether the token may be sent to a URL: slack.com over HTTPS, or the configured API host."""
    is_slack = url.scheme == "https" and f".{url.host}".endswith(".slack.com")
    return is_slack or (url.scheme, url.netloc) == (base_url.scheme, base_url.netloc)


class Downloader:
    def __init__(self, api: SlackApi, base_url: str, token: str) -> None:
        self._api, self._base_url, self._token = api, httpx.URL(base_url), token

    def download(self, file: File, name: str) -> bytes:
        """Return a file's content.

        Raises `SlackRequestError` if a later sync may succeed, and otherwise `UnreadableFile`.
        """
        try:
            url = httpx.URL(file.download)
        except httpx.InvalidURL:
            url = httpx.URL()
        if not may_see_token(url, self._base_url):
            raise UnreadableFile("The file is not on Slack's hosts; upload a copy to index it.")
        for _ in range(_MAX_REDIRECTS):
            answer = self._api.send("download", partial(self._get, url, file, name))
            if isinstance(answer, bytes):
                return answer
            url = answer
        raise SlackRequestError(
            "", "The download was redirected too often; the next sync tries again."
        )

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(timeout=60)

    def _get(self, url: httpx.URL, file: File, name: str) -> bytes | httpx.URL:
        """Make one request, and return the content or the URL that it redirects to."""
        trusted = may_see_token(url, self._base_url)
        headers = {"Authorization": f"Bearer {self._token}"} if trusted else {}
        data = bytearray()
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                if response.next_request:
                    return response.next_request.url
                raise_if_transient(response.status_code, response.headers)
                for piece in response.iter_bytes():
                    data += piece
                    if len(data) > MAX_FILE_BYTES:
                        check_file(name, len(data))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TransientError(type(error).__name__, answered=False) from None
        is_page = "text/html" in response.headers.get("content-type", "") or _WEB_PAGE.match(data)
        if response.status_code in (401, 403) or (is_page and _is_login(bytes(data), file)):
            raise SlackRequestError(
                "",
                "Slack sent its sign-in page instead of the file; give the app the scope "
                "files:read and reinstall it.",
            )
        if not response.is_success:
            status = f"HTTP {response.status_code}"
            raise SlackRequestError(
                "", f"The download failed with {status}; the next sync tries again."
            )
        return bytes(data)


def _is_login(page: bytes, file: File) -> bool:
    """Whether an HTML response is Slack's sign-in page and not the file, which may be HTML too."""
    if len(page) == file.size:
        return False
    is_html = "html" in file.mimetype or file.name.lower().endswith((".html", ".htm"))
    return not is_html or bool(_SIGN_IN.search(page))
