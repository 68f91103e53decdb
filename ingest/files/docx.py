"""Word documents, through mammoth's HTML."""

import io

import mammoth  # type: ignore[import-untyped]

from ingest.files.contents import FileText, ReadOptions
from ingest.files.html import to_markdown
from ingest.files.markdown import split_heading
from ingest.files.package import open_package, require_text, tag, xml_parts

_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
# What mammoth leaves out: page headers and footers, and the text of SmartArt.
_OTHER_PARTS = r"word/(header|footer|diagrams/data)\d*\.xml"


def read(data: bytes, options: ReadOptions) -> FileText:
    package = open_package(data)
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    others = dict.fromkeys(
        "".join(run.text or "" if tag(run) == "t" else " " * (tag(run) == "tab") for run in runs)
        for part in xml_parts(package, _OTHER_PARTS)
        for runs in (paragraph.iter() for paragraph in part.iterfind(".//{*}p"))
    )
    markdown = require_text("\n\n".join(filter(str.strip, (to_markdown(html), *others))))
    # Use the first heading as the title but keep it in the text: it may head only one chapter.
    return FileText(markdown, split_heading(markdown)[0])
