"""The Slack stand-in with what a bot needs: Socket Mode, messages, streams and sessions."""

import json
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from itertools import count

from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.standins.server import Response
from tests.standins.slack import Refused, Slack

BOT_SCOPES = {
    **dict.fromkeys(("chat.postMessage", "chat.postEphemeral", "chat.update"), "chat:write"),
    "chat.delete": "chat:write",
    "conversations.open": "im:write",
    **dict.fromkeys(("chat.startStream", "chat.appendStream", "chat.stopStream"), "chat:write"),
    "agents.sessions.setStatus": "assistant:write",
    "assistant.threads.setSuggestedPrompts": "assistant:write",
}
EVENT_SCOPES = {"app_mention": "app_mentions:read", "message.im": "im:history"}
# The field of a form's state that holds each kind of element's value.
STATES = {
    "plain_text_input": "value",
    "users_select": "selected_user",
    "radio_buttons": "selected_option",
    "checkboxes": "selected_options",
}


def until(condition, seconds=90):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.03)
    return value


def shown_text(message):
    """What a person sees of a message's `rich_text`, with each mention as its id."""
    parts = (p for b in message["blocks"] if b["type"] == "rich_text" for p in b["elements"])
    return "\n".join(
        "".join(e.get("text") or e.get("user_id") or e["channel_id"] for e in part["elements"])
        for part in parts
    )


class SlackWithBot(Slack):
    def __init__(self):
        super().__init__()
        self.app_token = "xapp" + "-stand-in"
        self.scopes |= {*BOT_SCOPES.values(), *EVENT_SCOPES.values()}
        self.statuses, self.streaming, self.acknowledged = {}, set(), {}
        self.sockets, self.direct = [], set()
        self._envelopes = count(1)
        # What each person was shown alone, the forms that were opened, and the unused triggers.
        self.ephemeral, self.forms, self._triggers = defaultdict(list), [], set()

    def __enter__(self):
        self._socket_server = serve(self._connected, "127.0.0.1", 0, ping_interval=None)
        threading.Thread(target=self._socket_server.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *_):
        self._socket_server.shutdown()
        super().__exit__()

    def respond(self, request):
        if request.path != "/api/apps.connections.open":
            method = request.path.removeprefix("/api/")
            if (scope := BOT_SCOPES.get(method)) and scope not in self.scopes:
                return Response({"ok": False, "error": "missing_scope", "needed": scope})
            response = super().respond(request)
            granted = {"x-oauth-scopes": ",".join(self.scopes)}
            return Response(response.body, response.status, response.headers | granted)
        try:
            if instead := self._fault("apps.connections.open", {}):
                return instead
        except Refused as refusal:
            return Response({"ok": False, "error": refusal.args[0]})
        if request.headers.get("Authorization") != f"Bearer {self.app_token}":
            return Response({"ok": False, "error": "invalid_auth"})
        port = self._socket_server.socket.getsockname()[1]
        return Response({"ok": True, "url": f"ws://127.0.0.1:{port}/link"})

    def emit(self, event, **payload):
        """Send an event, and wait for its acknowledgement."""
        about = {"type": "event_callback", "team_id": self.team, "event": event, **payload}
        self._send("events_api", about)

    def say(self, user, text, channel=None, thread=None):
        """Ask in a direct message, or with a mention in a channel. Returns the event."""
        direct = channel is None
        channel = channel or f"D{user[1:]}"
        self.direct |= {channel} if direct else set()
        text = text if direct else f"<@{self.bot_user}> {text}"
        with self._lock:
            ts = (
                self.reply(channel, thread, user, text)
                if thread
                else self.post(channel, user, text)
            )
        event = self.message(channel, ts) | {"channel": channel}
        event |= {"channel_type": "im"} if direct else {"type": "app_mention"}
        self.emit(event)
        return event

    def press(self, user, event, action):
        """Press a button in the bot's last message of that thread."""
        self.press_in(user, event["channel"], self.said(event)[-1], action)

    def press_in(self, user, channel, message, action):
        """Press a button in any message. Slack does not send an ephemeral one back."""
        rows = (block["elements"] for block in message["blocks"] if block["type"] == "actions")
        (button,) = (e for row in rows for e in row if e["action_id"] == action)
        about = {"channel": {"id": channel}, "actions": [button]}
        about |= {"message": message} if "ts" in message else {}
        self._triggers.add(trigger := f"trigger-{next(self._envelopes)}")
        self.interact("block_actions", user, trigger_id=trigger, **about)

    def open_form(self, user, channel, message, action):
        """Press a button, and return the form that it opens."""
        before = len(self.forms)
        self.press_in(user, channel, message, action)
        return until(lambda: self.forms[before:])[0]

    def submit(self, user, form, **typed):
        """Send a form, with its initial values where none is given. Returns its errors."""
        values = {}
        for block in (b for b in form["blocks"] if b["type"] == "input"):
            element, given = block["element"], typed.pop(block["block_id"], None)
            initial = next((v for name, v in element.items() if name.startswith("initial_")), None)
            options = {option["value"]: option for option in element.get("options", ())}
            if given is not None and options:
                given = options[given] if isinstance(given, str) else [options[v] for v in given]
            value = initial if given is None else given
            assert value or block.get("optional"), f"Slack requires {block['block_id']}"
            values[block["block_id"]] = {element["action_id"]: {STATES[element["type"]]: value}}
        assert not typed, "the form has no such field"
        reply = self.interact("view_submission", user, view=form | {"state": {"values": values}})
        return reply.get("errors")

    def overhear(self, user, text, channel, **fields):
        """Write in a channel without a mention. Returns the event."""
        with self._lock:
            ts = self.post(channel, user, text, **fields)
        self.emit(
            event := self.message(channel, ts) | {"channel": channel, "channel_type": "channel"}
        )
        return event

    def top_level(self, channel):
        """The bot's messages in a channel or in direct messages, outside any thread."""
        with self._lock:
            found = [dict(message) for _, message in sorted(self.messages[channel].items())]
        return [
            m
            for m in found
            if m["user"] == self.bot_user and m.get("thread_ts", m["ts"]) == m["ts"]
        ]

    def interact(self, kind, user, **fields):
        who = {"user": {"id": user, "team_id": self.team}, "team": {"id": self.team}}
        return self._send("interactive", {"type": kind, **who, **fields})

    def said(self, event):
        """The bot's messages in the event's thread."""
        channel, thread = event["channel"], event.get("thread_ts", event["ts"])
        with self._lock:
            stamps = self.replies[channel].get(thread, ())
            found = [dict(self.messages[channel][ts]) for ts in stamps if ts > event["ts"]]
        return [message for message in found if message["user"] == self.bot_user]

    def answer(self, event):
        """The same, once the bot has finished."""
        key = event["channel"], event.get("thread_ts", event["ts"])
        until(lambda: self.said(event) and self.statuses.get(key, "active") == "active")
        return self.said(event)

    def drop(self):
        dropped, self.sockets = self.sockets, []
        for socket in dropped:
            socket.close_socket()

    def _send(self, kind, payload):
        id = f"envelope-{next(self._envelopes)}"
        envelope = {"type": kind, "envelope_id": id, "payload": payload}
        until(lambda: self.sockets)[-1].send(json.dumps(envelope))
        until(lambda: id in self.acknowledged)
        return self.acknowledged[id]

    def _connected(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        self.sockets.append(socket)
        with suppress(ConnectionClosed):
            for message in socket:
                reply = json.loads(message)
                self.acknowledged[reply["envelope_id"]] = reply.get("payload") or {}

    def _channel(self, args, *, as_member=False):
        if args.get("channel") in self.direct:
            self._need("im:history" if as_member else "im:read")
            return {"id": args["channel"]}
        return super()._channel(args, as_member=as_member)

    def _shown(self, args):
        blocks = args.get("blocks") or []
        texts = [block["text"]["text"] for block in blocks if block["type"] == "section"]
        if any(not 0 < len(text) <= 3000 for text in texts):
            raise Refused("invalid_blocks")
        for block in blocks:
            # The SDK's models raise on a field that is missing, unknown or too long.
            parsed = Block.parse(block)
            parts = block["elements"] if block["type"] == "rich_text" else ()
            leaves = [leaf for part in parts for leaf in part["elements"] or [{"text": ""}]]
            if (
                parsed is None
                or parsed.to_dict() != block
                or any(e.get("text") == "" for e in leaves)
            ):
                raise Refused("invalid_blocks")
        return {"text": args["text"], "blocks": blocks}

    def _write(self, args, **fields):
        channel, thread, text = args["channel"], args.get("thread_ts"), fields.pop("text")
        if thread:
            return self.reply(channel, thread, self.bot_user, text, bot_id=self.bot_id, **fields)
        return self.post(channel, self.bot_user, text, bot_id=self.bot_id, **fields)

    def _api_chat_postMessage(self, args):
        return {"ts": self._write(args, **self._shown(args))}

    def _api_chat_update(self, args):
        if args["ts"] in self.streaming:
            raise Refused("streaming_state_conflict")
        if len(args["text"].encode()) > 4000:
            raise Refused("msg_too_long")
        kinds = {block["type"] for block in args.get("blocks") or ()}
        held = {block["type"] for block in self.messages[args["channel"]][args["ts"]]["blocks"]}
        if kinds and held == {"rich_text"} and kinds.isdisjoint(("rich_text", "markdown")):
            raise Refused("block_mismatch")
        self.messages[args["channel"]][args["ts"]].update(self._shown(args))
        return {"ts": args["ts"]}

    def _api_chat_delete(self, args):
        self.delete(args["channel"], args["ts"])
        return {"ts": args["ts"]}

    def _api_chat_startStream(self, args):
        named = {"recipient_user_id", "recipient_team_id"} <= args.keys()
        if not (args.get("thread_ts") and (named or args["channel"] in self.direct)):
            raise Refused("invalid_arguments")
        stored = [{"type": "rich_text", "elements": []}]
        self.streaming.add(
            ts := self._write(args, text=args.get("markdown_text", ""), blocks=stored)
        )
        return {"ts": ts}

    def _api_chat_appendStream(self, args):
        if args["ts"] not in self.streaming:
            raise Refused("message_not_in_streaming_state")
        self.messages[args["channel"]][args["ts"]]["text"] += args.get("markdown_text", "")
        return {"ts": args["ts"]}

    def _api_chat_stopStream(self, args):
        answer = self._api_chat_appendStream(args)
        self.streaming.remove(args["ts"])
        return answer

    def _api_agents_sessions_setStatus(self, args):
        if not re.fullmatch("processing|active|suspended|closed", args["status"]):
            raise Refused("invalid_arguments")
        self.statuses[args["channel_id"], args["thread_ts"]] = args["status"]
        return {}

    def _api_chat_postEphemeral(self, args):
        self.ephemeral[args["user"]].append(self._shown(args))
        return {}

    def _api_conversations_open(self, args):
        self.direct.add(channel := f"D{args['users'][1:]}")
        return {"channel": {"id": channel}}

    def _api_views_open(self, args):
        if args["trigger_id"] not in self._triggers:
            raise Refused("exchanged_trigger_id")
        self._triggers.remove(args["trigger_id"])
        # The SDK's model raises on a title or a field that is too long.
        View(**args["view"]).to_dict()
        self.forms.append(args["view"])
        return {}

    def _api_assistant_threads_setSuggestedPrompts(self, _):
        return {}
