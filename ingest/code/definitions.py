"""Finding the definitions in a source file, with tree-sitter."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Any

# Maps a file extension to its `tree_sitter_*` package and the function that returns the grammar.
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
# The grammars name their nodes so similarly that each list of node types serves all languages.
# Containers are definitions that are searched for further definitions, such as classes.
_CONTAINERS = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration
    enum_declaration record_declaration object_declaration internal_module impl_item trait_item
    mod_item""".split()
)
# Definitions that are kept in one piece, such as functions.
_LEAF_DEFINITIONS = frozenset(
    """function_definition function_declaration generator_function_declaration method_definition
    method_declaration constructor_declaration annotation_type_declaration type_alias_declaration
    type_spec function_item struct_item enum_item union_item macro_definition""".split()
)
# Nodes that bind a name to a value. One gets its own section only if the value is a function.
_BINDINGS = frozenset(
    """assignment assignment_expression variable_declarator public_field_definition
    field_definition variable_declaration const_spec var_spec type_alias const_item static_item
    type_item method_signature abstract_method_signature function_signature_item pair""".split()
)
# Values that count as a function in a binding. Their bodies are not searched.
_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function", "class"})
# Nodes around a definition that belong to its lines, such as `export` or a decorator.
_WRAPPERS = frozenset(
    """decorated_definition export_statement lexical_declaration variable_declaration
    type_declaration expression_statement""".split()
)
# The endings of node types that belong to the definition below them.
_LEADING_NODES = ("comment", "attribute_item", "decorator")
# How many levels of the syntax tree are searched.
_MAX_DEPTH = 12
# A definition with a longer name is ignored.
_MAX_NAME = 120


@dataclass(frozen=True, slots=True)
class Definition:
    """A class, function or other named thing in a source file."""

    # The qualified name, such as `Class.method`.
    name: str
    # The first and last line, inclusive and counted from 0, with comments and decorators above it.
    first: int
    last: int
    # Whether it gets a section of its own. A constant stays with the lines around it.
    stands_alone: bool


def find_definitions(path: str, text: str) -> list[Definition]:
    """Return a file's definitions in order, each container before its members.

    The list is empty for a language without a grammar.
    """
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix.lower())
    if grammar is None:
        return []
    from tree_sitter import Language, Parser

    language = Language(getattr(import_module(f"tree_sitter_{grammar[0]}"), grammar[1])())
    return list(_definitions_in(Parser(language).parse(text.encode()).root_node, "", 0))


def _definitions_in(parent: Any, scope: str, depth: int) -> Iterator[Definition]:
    """Yield the definitions below a node, with `scope` in front of their names."""
    for node in parent.named_children if depth < _MAX_DEPTH else ():
        kind = node.type
        name = (
            _defined_name(node)
            if kind in _CONTAINERS or kind in _LEAF_DEFINITIONS or kind in _BINDINGS
            else ""
        )
        if not name:
            if kind not in _FUNCTIONS:
                yield from _definitions_in(node, scope, depth + 1)
            continue
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        alone = kind not in _BINDINGS or (value is not None and value.type in _FUNCTIONS)
        if kind == "pair" and not alone:
            continue
        first, last = _line_range(node) if alone else (node.start_point.row,) * 2
        yield Definition(scope + name, first, last, alone)
        if kind in _CONTAINERS:
            yield from _definitions_in(node, f"{scope}{name}.", depth + 1)
        elif value is not None and value.type == "object":
            yield from _definitions_in(value, f"{scope}{name}.", depth + 1)


def _defined_name(node: Any) -> str:
    """Return the name that a node defines, or "" if it is not a plain identifier."""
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


def _line_range(node: Any) -> tuple[int, int]:
    """Return a definition's first and last line, with its wrappers, comments and decorators."""
    while (outer := node.parent).type in _WRAPPERS and outer.start_point.row >= _first_line(node):
        node = outer
    return _first_line(node), node.end_point.row


def _first_line(node: Any) -> int:
    """Return a node's first line, counting the comments and decorators directly above it."""
    row = int(node.start_point.row)
    while (node := node.prev_named_sibling) and node.type.endswith(_LEADING_NODES):
        before = node.prev_named_sibling
        # A comment that ends a line of code belongs to that code.
        is_trailing = (
            before
            and not before.type.endswith(_LEADING_NODES)
            and before.end_point.row == node.start_point.row
        )
        if node.end_point.row < row - 1 or is_trailing:
            break
        row = node.start_point.row
    return row
