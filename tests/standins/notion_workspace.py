"""A Notion workspace in memory, and the things that people do to one.

Ids are dashed UUIDs. Every change is stamped by the workspace's clock, rounded down to the minute.
"""

import random
import uuid
from datetime import UTC, datetime, timedelta


def text(content, href=None, **annotations):
    return {
        "type": "text",
        "text": {"content": content, "link": href and {"url": href}},
        "annotations": annotations,
        "plain_text": content,
        "href": href,
    }


def mention(kind, id, label):
    held = {"type": kind, kind: {"id": id}}
    return {"type": "mention", "mention": held, "plain_text": label, "href": None}


def rich(content):
    return [text(content)] if isinstance(content, str) else list(content)


def block(kind, content=None, children=(), **payload):
    """A block to hand to `add_page` or `append`, where a string stands for a paragraph."""
    if content is not None:
        payload["rich_text"] = rich(content)
    return {"type": kind, kind: payload, "children": list(children)}


def table(*rows):
    cells = [block("table_row", cells=[rich(cell) for cell in row]) for row in rows]
    return block("table", children=cells, table_width=len(rows[0]), has_column_header=True)


def value(kind, held):
    """A property's value from a plain one: a name, a list of names, a list of ids, a day."""
    match kind, held:
        case "title" | "rich_text", _:
            held = rich(held)
        case "select" | "status", str():
            held = {"name": held}
        case "multi_select", _:
            held = [{"name": name} for name in held]
        case "people" | "relation", _:
            held = [{"id": id} if isinstance(id, str) else id for id in held]
        case "date", str():
            held = {"start": held, "end": None, "time_zone": None}
    return {"type": kind, kind: held}


class Workspace:
    def __init__(self):
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        # Pages, databases and data sources; then blocks, where a subpage has one under its own id.
        self.objects = {}
        self.blocks = {}
        self.children = {}
        self.rows = {}
        self.comments = {}
        self.users = {}
        self.files = {}
        self.unshared = set()
        self.shared = set()
        self._random = random.Random(0)
        self.author = self.add_user("Mina Park")

    def advance(self, **duration):
        self.now += timedelta(**duration)

    @property
    def stamp(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:00.000Z")

    def new_id(self):
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def link(self, id):
        return f"https://www.notion.so/{id.replace('-', '')}"

    def add_user(self, name):
        id = self.new_id()
        self.users[id] = {"object": "user", "id": id, "name": name, "type": "person"}
        return id

    def add_page(self, title, *blocks, parent=None):
        """A page under a page, a block, or the workspace. Returns its id."""
        id = self._add(
            "page", parent, properties={"title": {"id": "title"} | value("title", title)}
        )
        self._hang(id, "child_page", parent)
        self.append(id, *blocks)
        return id

    def add_database(self, title, columns=None, parent=None, description=""):
        """`columns` maps names to types, or to (type, options). Returns the database's id."""
        fields = {"title": rich(title), "description": rich(description) if description else []}
        id = self._add("database", parent, data_sources=[], **fields)
        self._hang(id, "child_database", parent)
        self.add_data_source(id, title, columns)
        return id

    def add_data_source(self, database, title, columns=None):
        schema = {"Name": {"id": "title", "type": "title", "title": {}}}
        for number, (name, kind) in enumerate((columns or {}).items()):
            kind, options = (kind, ()) if isinstance(kind, str) else kind
            held = {"options": [{"name": option} for option in options]} if options else {}
            schema[name] = {"id": f"c%3F{number}", "name": name, "type": kind, kind: held}
        id = self._add("data_source", database, title=rich(title), properties=schema)
        self.objects[id]["url"] = self.link(database)
        self.objects[database]["data_sources"].append({"id": id, "name": title})
        self.rows[id] = []
        return id

    def data_source(self, id):
        """The id of a database's first data source, or of the data source itself."""
        return id if id in self.rows else self.objects[id]["data_sources"][0]["id"]

    def add_row(self, database, title, *blocks, **cells):
        source = self.data_source(database)
        id = self._add("page", source, properties={})
        self.rows[source].append(id)
        self.set_cells(id, Name=title, **cells)
        self.append(id, *blocks)
        return id

    def set_cells(self, row, silently=False, **cells):
        schema = self.objects[self.parent(row)]["properties"]
        for name, held in cells.items():
            column = schema[name]
            self.objects[row]["properties"][name] = {"id": column["id"]} | value(
                column["type"], held
            )
        self._touch(row, silently)

    def append(self, parent, *blocks, silently=False):
        """Add blocks at the end of a page or block. Returns their ids."""
        ids = []
        for new in blocks:
            new = block("paragraph", new) if isinstance(new, str) else dict(new)
            id, children = self.new_id(), new.pop("children", ())
            self.blocks[id] = self._fields("block", id, parent) | new
            self.children.setdefault(parent, []).append(id)
            self.append(id, *children, silently=silently)
            ids.append(id)
        self._touch(parent, silently or not blocks)
        return ids

    def edit(self, id, content, at=0, silently=False):
        """Replace the text of a block, or of the block at position `at` of a page."""
        edited = self.blocks[self.children[id][at] if id in self.objects else id]
        edited[edited["type"]] = edited[edited["type"]] | {"rich_text": rich(content)}
        self._touch(edited["id"], silently)

    def hosted(self, name, data):
        """A file that Notion hosts, for a file block or a files property."""
        path = f"/files/{self.new_id()}/{name}"
        self.files[path] = data
        return {"name": name, "type": "file", "file": {"url": path}}

    def attach(self, parent, name, data):
        return self.append(parent, block("file", **self.hosted(name, data)))[0]

    def comment(self, on, content, by=None, discussion=None, **fields):
        """Comment on a page or block, which stamps nothing. Returns the discussion's id."""
        by, discussion = by or self.author, discussion or self.new_id()
        self.comments.setdefault(on, []).append(
            self._fields("comment", self.new_id(), on)
            | {"discussion_id": discussion, "rich_text": rich(content), "created_by": {"id": by}}
            | {"display_name": {"type": "user", "resolved_name": self.users[by]["name"]}}
            | fields
        )
        return discussion

    def rename(self, id, title):
        held = self.objects[id]
        if held["object"] == "page":
            next(p for p in held["properties"].values() if p["type"] == "title")["title"] = rich(
                title
            )
        else:
            held["title"] = rich(title)
        self._touch(id)

    def move(self, id, parent):
        """Move a page or database. Neither its old nor its new parent is stamped."""
        if id in self.blocks:
            self.children[self.parent(id)].remove(id)
            del self.blocks[id]
        self.objects[id]["parent"] = self._parent(parent)
        self._hang(id, f"child_{self.objects[id]['object']}", parent, silently=True)

    def trash(self, id, in_trash=True):
        """Trash or restore anything. Only a plain block stamps its page."""
        (self.objects.get(id) or self.blocks[id])["in_trash"] = in_trash
        self._touch(id, silently=id in self.objects)

    def unshare(self, id):
        """Hide a subtree from the integration, except for what is in `shared`."""
        self.unshared.add(id)

    def parent(self, id):
        parent = (self.objects.get(id) or self.blocks[id])["parent"]
        return None if parent["type"] == "workspace" else parent[parent["type"]]

    def line(self, id):
        while id:
            yield self.objects.get(id) or self.blocks[id]
            id = self.parent(id)

    def visible(self, id):
        if id not in self.objects and id not in self.blocks:
            return False
        marked = (o["id"] for o in self.line(id) if o["id"] in self.unshared | self.shared)
        return not self.unshared or next(marked, None) not in self.unshared

    def trashed(self, id):
        return any(above["in_trash"] for above in self.line(id))

    def _add(self, kind, parent, **fields):
        id = self.new_id()
        self.objects[id] = self._fields(kind, id, parent) | {"url": self.link(id)} | fields
        return id

    def _hang(self, id, kind, parent, silently=False):
        if parent:
            self.blocks[id] = self._fields("block", id, parent) | {"type": kind}
            self.children.setdefault(parent, []).append(id)
            self._touch(parent, silently)

    def _fields(self, kind, id, parent):
        user = {"object": "user", "id": self.author}
        return {"object": kind, "id": id, "parent": self._parent(parent), "in_trash": False} | {
            "created_time": self.stamp,
            "last_edited_time": self.stamp,
            "created_by": user,
            "last_edited_by": user,
        }

    def _parent(self, id):
        if id is None:
            return {"type": "workspace", "workspace": True}
        kind = self.objects[id]["object"] if id in self.objects else "block"
        database = {"database_id": self.parent(id)} if kind == "data_source" else {}
        return {"type": f"{kind}_id", f"{kind}_id": id} | database

    def _touch(self, id, silently=False):
        for above in () if silently else self.line(id):
            above["last_edited_time"] = self.stamp
            if above["object"] != "block":
                return
