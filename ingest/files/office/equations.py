"""The equations of Word and PowerPoint as LaTeX."""

import io
import zipfile
from copy import deepcopy
from typing import Any

import anydoc
from lxml import etree

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def find_equations(root: Any) -> list[tuple[Any, str]]:
    """Return each equation below an lxml element, with its LaTeX between dollar signs."""
    equations = list(root.iter(f"{_MATH}oMath"))
    if not equations:
        return []
    # anydoc converts only whole files, so it gets one with a numbered paragraph for each equation.
    document = etree.Element(f"{WORD}document")
    body = etree.SubElement(document, f"{WORD}body")
    for number, equation in enumerate(equations):
        paragraph = etree.SubElement(body, f"{WORD}p")
        etree.SubElement(etree.SubElement(paragraph, f"{WORD}r"), f"{WORD}t").text = str(number)
        paragraph.append(deepcopy(equation))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", etree.tostring(document))
    latex = {}
    for block in anydoc.to_document(file.getvalue(), "docx").blocks:
        if block.content:
            label, *parts = (inline.text or "" for inline in block.content)
            latex[label] = "".join(parts)
    texts = (latex.get(str(number)) for number in range(len(equations)))
    return [(one, f"${text}$" if text else "") for one, text in zip(equations, texts, strict=True)]
