"""Turning `--as` or `as_user` into a viewer."""

from index.errors import UsageError
from index.links import person_id
from index.profile import AccountStatus, Profile
from index.store.catalog import Catalog
from index.store.documents import find_document
from index.viewer import Viewer
from sunbae.settings import AccessSettings


def viewer_for(catalog: Catalog, access: AccessSettings, as_user: str | None) -> Viewer:
    """Return the viewer for a Slack user in a direct message, or the operator for None.

    Raises `UsageError` for a user who is unknown, or whom the bot would not answer.
    """
    if as_user is None:
        return Viewer.operator()
    person = find_document(catalog, person_id(as_user), Viewer.operator())
    if person is None:
        raise UsageError(f"The index knows no Slack user {as_user}; give an id such as U024BE7LH.")
    allowed = {AccountStatus.GUEST} if access.guests else set()
    if barred := set(Profile.of(person).statuses) - allowed:
        raise UsageError(f"{as_user} gets no answers ({', '.join(sorted(barred))}); see [access].")
    return Viewer(as_user)
