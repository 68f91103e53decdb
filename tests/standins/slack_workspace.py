"""What the Slack stand-in holds, the ways to change it, and its export."""

import json
import mimetypes
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone
from itertools import count

START = int(datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp())
MINUTE, HOUR, DAY = 60, 3600, 86400
PACIFIC = timezone(timedelta(hours=-8))


class Workspace:
    """Users, channels and files go by id, and messages by channel and `ts`.

    Keyword arguments that a method does not name become fields of Slack's own object.
    """

    team, bot_user, bot_id = "T0ACME", "U0SUNBAE", "B0SUNBAE"
    workspace_url = "https://acme.slack.com"
    # Where files are served; the server replaces it.
    url = "http://127.0.0.1"

    def __init__(self):
        self.users, self.channels, self.members = {}, {}, {}
        self.files, self.contents = {}, {}
        self.messages, self.replies = defaultdict(dict), defaultdict(dict)
        # The time of the latest message. The next one comes a minute later.
        self.now = START
        self._numbers = count(1)
        self.add_user("Sunbae", id=self.bot_user, is_bot=True)

    def wait(self, seconds):
        self.now += seconds

    def add_user(self, real_name, *, display_name="", title="", **fields):
        user = {
            "id": f"U{next(self._numbers):07}",
            "team_id": self.team,
            "name": real_name.lower().replace(" ", "."),
            "profile": {"real_name": real_name, "display_name": display_name, "title": title},
            **fields,
        }
        self.users[user["id"]] = user
        return user["id"]

    def add_channel(self, name, *, private=False, member=True, members=(), **fields):
        channel = {
            "id": f"C{next(self._numbers):07}",
            "name": name,
            "created": START,
            "is_private": private,
            "is_member": member,
            "is_archived": False,
            **fields,
        }
        self.channels[channel["id"]], self.members[channel["id"]] = channel, list(members)
        return channel["id"]

    def change_channel(self, channel, **fields):
        """For instance `name="lobby"`, `is_private=True` or `is_member=True`."""
        self.channels[channel].update(fields)

    def archive(self, channel):
        self.change_channel(channel, is_archived=True, is_member=False)

    def post(self, channel, user, text, *, at=None, files=(), **fields):
        """Post at `at` (seconds or a datetime), or a minute after the last message."""
        at = at.timestamp() if isinstance(at, datetime) else at or self.now + MINUTE
        self.now = max(self.now, int(at))
        ts = f"{int(at)}.{next(self._numbers) % 10**6:06}"
        message = {"type": "message", "ts": ts, "user": user, "text": text, "files": list(files)}
        message = {key: value for key, value in message.items() if value not in (None, [])}
        self.messages[channel][ts] = message | fields
        return ts

    def reply(self, channel, thread, user, text, *, broadcast=False, **fields):
        if broadcast:
            fields["subtype"] = "thread_broadcast"
        ts = self.post(channel, user, text, thread_ts=thread, **fields)
        self.replies[channel].setdefault(thread, []).append(ts)
        return ts

    def edit(self, channel, ts, text):
        self.wait(MINUTE)
        self.messages[channel][ts].update(text=text, edited={"ts": f"{self.now}.000000"})

    def delete(self, channel, ts):
        message = self.messages[channel].pop(ts)
        if self.replies[channel].get(ts):
            text = "This message was deleted."
            tombstone = {"ts": ts, "subtype": "tombstone", "user": "USLACKBOT", "text": text}
            self.messages[channel][ts] = tombstone
        elif thread := message.get("thread_ts"):
            self.replies[channel][thread].remove(ts)
            is_tombstone = self.messages[channel][thread].get("subtype") == "tombstone"
            if is_tombstone and not self.replies[channel][thread]:
                del self.messages[channel][thread]

    def add_file(self, name, content, **fields):
        """A file to pass to `post` or `reply` in `files`."""
        id = f"F{next(self._numbers):07}"
        self.files[id] = {
            "id": id,
            "name": name,
            "title": name,
            "mode": "hosted",
            "mimetype": mimetypes.guess_type(name)[0] or "application/octet-stream",
            "created": self.now,
            "permalink": f"{self.workspace_url}/files/U0/{id}/file",
            "url_private": f"{self.url}/files/{id}/file",
            "url_private_download": f"{self.url}/files/{id}/download",
        }
        self.write_file(id, content)
        self.files[id].update(fields)
        return id

    def add_canvas(self, title, markdown, *, channels=(), **fields):
        kind = {"filetype": "quip", "mimetype": "application/vnd.slack-docs", "mode": "quip"}
        return self.add_file(title, markdown, channels=list(channels), **kind, **fields)

    def write_file(self, id, content):
        self.wait(1)
        self.contents[id] = content.encode() if isinstance(content, str) else content
        self.files[id].update(size=len(self.contents[id]), updated=self.now)

    def delete_file(self, id, mode="tombstone"):
        self.files[id] = {"id": id, "mode": mode}
        del self.contents[id]

    def timeline(self, channel):
        """The `ts` of what the channel's history shows: no replies, except broadcasts."""
        return [
            ts
            for ts, message in self.messages[channel].items()
            if message.get("thread_ts", ts) == ts or message.get("subtype") == "thread_broadcast"
        ]

    def message(self, channel, ts):
        """A message as Slack sends it."""
        message = dict(self.messages[channel][ts])
        if replies := self.replies[channel].get(ts):
            message.update(thread_ts=ts, reply_count=len(replies), latest_reply=max(replies))
        if "files" in message:
            message["files"] = [dict(self.files[id]) for id in message["files"]]
        return message

    def export(self, folder):
        """Write the workspace as an unpacked full export, and return the folder."""
        tree = defaultdict(list, {"users.json": list(self.users.values()), "channels.json": []})
        for id, channel in self.channels.items():
            listed = {key: channel[key] for key in ("id", "name", "created", "is_archived")}
            listing = "groups.json" if channel["is_private"] else "channels.json"
            tree[listing].append(listed | {"members": self.members[id]})
            for ts in sorted(self.messages[id]):
                message = self.message(id, ts)
                for file in message.get("files", ()):
                    for key in file.keys() & {"url_private", "url_private_download"}:
                        file[key] += "?t=xox" + "e-export-secret"
                day = datetime.fromtimestamp(float(ts), PACIFIC).date()
                tree[f"{channel['name']}/{day}.json"].append(message)
        for name, content in tree.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps(content, indent=1), encoding="utf-8")
        return folder
