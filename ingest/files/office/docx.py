"""Word documents. What mammoth would lose is first rewritten as ordinary text."""

import io
import re
import zipfile
from typing import Any

import mammoth  # type: ignore[import-untyped]
from lxml import etree

from ingest.files.contents import FileText
from ingest.files.office.docx_numbering import WordNumbering, is_on, value
from ingest.files.office.equations import find_equations
from ingest.files.office.package import (
    linked_parts,
    open_package,
    picture,
    pictures_in,
    report_objects,
    tag,
    xml_parts,
)
from ingest.files.text.html import to_markdown
from ingest.files.text.markdown import split_heading

__all__ = ["picture", "read"]

_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
_BODY = r"word/document\d*\.xml"
_NOTES = r"word/(footnotes|endnotes|comments)\d*\.xml"
# What mammoth leaves out: page headers and footers, and the text of SmartArt.
_OTHER_PARTS = r"word/(header|footer|diagrams/data)\d*\.xml"
# Elements that mammoth drops with their text, and one that it reads in their place.
_WRAPPERS = ("fldSimple", "ruby", "rubyBase", "dir", "bdo")
_READ_WRAPPER = "smartTag"


def read(data: bytes) -> FileText:
    package = open_package(data)
    html = mammoth.convert_to_html(
        _rewrite(package),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    others = dict.fromkeys(
        "".join(run.text or "" if tag(run) == "t" else " " * (tag(run) == "tab") for run in runs)
        for part in xml_parts(package, _OTHER_PARTS)
        for runs in (paragraph.iter() for paragraph in part.iterfind(".//{*}p"))
    )
    markdown = "\n\n".join(filter(str.strip, (to_markdown(html), *others)))
    return FileText(
        markdown,
        # Use the first heading as the title but keep it in the text: it may head only one chapter.
        split_heading(markdown)[0],
        report_objects(package, _BODY, "chart|oleObject|package|aFChunk"),
        pictures_in(package, linked_parts(package, _BODY, "image")),
    )


def _rewrite(package: zipfile.ZipFile) -> io.BytesIO:
    """Return a copy of the package for mammoth, with its body and notes rewritten."""
    numbering, styles = (
        next(iter(xml_parts(package, rf"word/{name}\d*\.xml")), etree.Element("none"))
        for name in ("numbering", "styles")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name in dict.fromkeys(package.namelist()):
            content = package.read(name) if name.endswith((".xml", ".rels")) else b""
            if re.fullmatch(f"{_BODY}|{_NOTES}", name):
                root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
                _show_as_text(root)
                _write_numbers(root, WordNumbering(numbering, styles))
                content = etree.tostring(root)
            copy.writestr(name, content)
    return file


def _show_as_text(root: Any) -> None:
    """Rewrite equations, fields and drop-down lists as text, and remove what Word does not show."""
    word = root.tag.partition("}")[0] + "}"
    for choice in root.findall(".//{*}AlternateContent[{*}Fallback]/{*}Choice"):
        choice.clear()
    for equation, latex in find_equations(root):
        if tag(equation.getparent()) == "oMathPara":
            equation.getparent().tag = word + _READ_WRAPPER
        equation.getparent().replace(equation, _text_run(word, latex))
    for properties in root.findall(f".//{word}r/{word}rPr"):
        if is_on(properties, "vanish"):
            etree.strip_elements(properties.getparent(), f"{word}t")
    for options in root.findall(f".//{word}ddList"):
        entries = [entry.get(f"{word}val", "") for entry in options.iterfind(f"{word}listEntry")]
        chosen = int(value(options, "result") or value(options, "default") or 0)
        run = next(options.iterancestors(f"{word}r"))
        run.addprevious(_text_run(word, "".join(entries[chosen : chosen + 1])))
    for element in list(root.iter(*(word + name for name in (*_WRAPPERS, "cr", "ptab")))):
        element.tag = word + {"cr": "br", "ptab": "tab"}.get(tag(element), _READ_WRAPPER)


def _write_numbers(root: Any, numbering: WordNumbering) -> None:
    """Start each numbered paragraph with its number, and take it out of its list."""
    word = root.tag.partition("}")[0] + "}"
    for properties in root.findall(f".//{word}p/{word}pPr"):
        paragraph = properties.getparent()
        if _is_deleted(paragraph) or (label := numbering.next_label(paragraph)) is None:
            continue
        etree.strip_elements(properties, f"{word}numPr")
        no_list = etree.SubElement(properties, f"{word}numPr")
        for name in ("ilvl", "numId"):
            etree.SubElement(no_list, word + name, {f"{word}val": "0"})
        if label.strip():
            properties.addnext(_text_run(word, f"{label} "))


def _is_deleted(paragraph: Any) -> bool:
    """Whether a tracked change removes a paragraph's end, or its row, and so its number."""
    marks = ("{*}pPr/{*}rPr/{*}del", "{*}pPr/{*}rPr/{*}moveFrom")
    rows = (row.find("{*}trPr/{*}del") for row in paragraph.iterancestors("{*}tr"))
    return any(found is not None for found in (*map(paragraph.find, marks), *rows))


def _text_run(word: str, text: str) -> Any:
    run = etree.Element(f"{word}r")
    etree.SubElement(run, f"{word}t").text = text
    return run
