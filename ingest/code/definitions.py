"""Finding the definitions in a source file, with tree-sitter."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Any

# A name's ending, with the grammar's package and the function that gives it.
_GRAMMARS = MappingProxyType(
    {
        **dict.fromkeys((".py", ".pyi"), ("python", "language")),
        **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
        ".tsx": ("typescript", "language_tsx"),
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("javascript", "language")),
        ".java": ("java", "language"),
        **dict.fromkeys((".kt", ".kts"), ("kotlin", "language")),
        ".go": ("go", "language"),
        ".rs": ("rust", "language"),
    }
)
# The grammars name their nodes so alike that one list of each kind serves them all.
_CONTAINERS = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration
    enum_declaration record_declaration object_declaration internal_module impl_item trait_item
    mod_item""".split()
)
_WHOLES = frozenset(
    """function_definition function_declaration generator_function_declaration method_definition
    method_declaration constructor_declaration annotation_type_declaration type_alias_declaration
    type_spec function_item struct_item enum_item union_item macro_definition""".split()
)
# These only give a name to a value, unless the value is a function.
_BINDINGS = frozenset(
    """assignment assignment_expression variable_declarator public_field_definition
    field_definition variable_declaration const_spec var_spec type_alias const_item static_item
    type_item method_signature abstract_method_signature function_signature_item pair""".split()
)
_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function", "class"})
_WRAPPERS = frozenset(
    """decorated_definition export_statement lexical_declaration variable_declaration
    type_declaration expression_statement""".split()
)
_LEADS = ("comment", "attribute_item", "decorator")
_MAX_DEPTH = 12
_MAX_NAME = 120


@dataclass(frozen=True, slots=True)
class Definition:
    # With the names of what holds it, joined by dots.
    name: str
    # Its lines, from 0, with the comments and decorators above it. `last` is included.
    first: int
    last: int
    # False for a constant, which stays with the lines around it.
    stands_alone: bool


def find_definitions(path: str, text: str) -> list[Definition]:
    """In order, a container before what it holds. None for a language without a grammar."""
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix.lower())
    if grammar is None:
        return []
    from tree_sitter import Language, Parser

    language = Language(getattr(import_module(f"tree_sitter_{grammar[0]}"), grammar[1])())
    return list(_within(Parser(language).parse(text.encode()).root_node, "", 0))


def _within(parent: Any, scope: str, depth: int) -> Iterator[Definition]:
    for node in parent.named_children if depth < _MAX_DEPTH else ():
        kind = node.type
        name = _name(node) if kind in _CONTAINERS or kind in _WHOLES or kind in _BINDINGS else ""
        if not name:
            if kind not in _FUNCTIONS:
                yield from _within(node, scope, depth + 1)
            continue
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        alone = kind not in _BINDINGS or (value is not None and value.type in _FUNCTIONS)
        if kind == "pair" and not alone:
            continue
        first, last = _lines(node) if alone else (node.start_point.row,) * 2
        yield Definition(scope + name, first, last, alone)
        if kind in _CONTAINERS:
            yield from _within(node, f"{scope}{name}.", depth + 1)
        elif value is not None and value.type == "object":
            yield from _within(value, f"{scope}{name}.", depth + 1)


def _name(node: Any) -> str:
    fields = ("type",) if node.type == "impl_item" else ("name", "left", "key", "property")
    named = next(filter(None, map(node.child_by_field_name, fields)), None)
    named = named or next((n for n in node.named_children if n.type == "identifier"), None)
    if named is None:
        return ""
    name = (
        str(named.text.decode()).partition("<")[0].removeprefix("module.").removeprefix("exports.")
    )
    if receiver := node.child_by_field_name("receiver"):
        # Go writes a method's type as "(s *Server[T])".
        owner = receiver.text.decode().partition("[")[0].strip("() ").rpartition(" ")[2]
        name = f"{owner.lstrip('*')}.{name}"
    is_plain = name.replace("$", "_").replace("#", "_").replace(".", "_").isidentifier()
    return name if is_plain and len(name) <= _MAX_NAME else ""


def _lines(node: Any) -> tuple[int, int]:
    while (outer := node.parent).type in _WRAPPERS and outer.start_point.row >= _top(node):
        node = outer
    return _top(node), node.end_point.row


def _top(node: Any) -> int:
    """The first line of the comments and decorators that stand right above it."""
    row = int(node.start_point.row)
    while (node := node.prev_named_sibling) and node.type.endswith(_LEADS):
        before = node.prev_named_sibling
        trails = (
            before
            and not before.type.endswith(_LEADS)
            and before.end_point.row == node.start_point.row
        )
        if node.end_point.row < row - 1 or trails:
            break
        row = node.start_point.row
    return row
