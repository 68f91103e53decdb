"""How accurately Sunbae's OCR reads Korean, beside other settings of Tesseract and RapidOCR.

Paragraphs of the Korean handbooks are drawn in two fonts as a scan, a poor scan, a screenshot and a
dark screenshot. The figure is the character error rate, spaces included, so lower is better.

    apt install fonts-nanum tesseract-ocr-kor tesseract-ocr-script-hang
    python -m benchmarks.ocr
"""

import argparse
import io
import os
import random
import re
import textwrap
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

import numpy as np
import tesserocr
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from rapidfuzz.distance import Levenshtein

from benchmarks.datasets import DATA
from ingest.files.ocr.languages import NOT_INSTALLED, OcrLanguages, find_languages
from ingest.files.ocr.tesseract import recognise

FONTS = [Path("/usr/share/fonts/truetype/nanum", f"Nanum{n}.ttf") for n in ("Gothic", "Myeongjo")]
LINES, LINE_LENGTH = 10, 42

Engine = Callable[[Image.Image], str]


def sample_texts(count: int, seed: int) -> list[str]:
    """Return pages of running Korean text, with the English words and figures that it has."""
    lines = [
        line
        for file in sorted((DATA / "handbooks").glob("ko-*/**/*.md"))
        for line in file.read_text().splitlines()
        if re.fullmatch(r"[가-힣][가-힣\w ,.()%/:-]{60,}", line, re.ASCII)
    ]
    random.Random(seed).shuffle(lines)
    wrapped = [part for line in lines for part in textwrap.wrap(line, LINE_LENGTH)]
    return ["\n".join(wrapped[i * LINES : (i + 1) * LINES]) for i in range(count)]


def draw(text: str, font: Path, pixels: int) -> Image.Image:
    image = Image.new("L", (pixels * (LINE_LENGTH + 6), pixels * (2 * LINES + 4)), 255)
    face = ImageFont.truetype(font, pixels)
    ImageDraw.Draw(image).text((2 * pixels, 2 * pixels), text, 30, face, spacing=pixels * 0.6)
    return image


def as_scan(image: Image.Image, angle: float, noise: float, quality: int) -> Image.Image:
    tilted = image.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)
    pixels = np.asarray(tilted.filter(ImageFilter.GaussianBlur(0.6)), dtype=float)
    pixels += np.random.default_rng(1).normal(0, noise, pixels.shape)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype("uint8")).save(file, "JPEG", quality=quality)
    return Image.open(file)


CONDITIONS: dict[str, Callable[[str, Path], Image.Image]] = {
    "scan, 300 dpi": lambda text, font: as_scan(draw(text, font, 44), 0.4, 6, 75),
    "poor scan, 150 dpi": lambda text, font: as_scan(draw(text, font, 22), 1.2, 14, 45),
    "screenshot": lambda text, font: draw(text, font, 15),
    "dark screenshot": lambda text, font: ImageOps.invert(draw(text, font, 15)),
}


def tesseract(folder: str, languages: str, mode: int) -> Engine:
    engine = tesserocr.PyTessBaseAPI(folder, languages, mode)
    engine.SetVariable("preserve_interword_spaces", "1")

    def read(image: Image.Image) -> str:
        engine.SetImage(image)
        return str(engine.GetUTF8Text())

    return read


def engines(installed: OcrLanguages) -> Iterator[tuple[str, Engine]]:
    folder = installed.folder
    yield "Sunbae", lambda image: recognise(image, installed)
    yield "Tesseract's defaults, kor+eng", tesseract(folder, "kor+eng", tesserocr.PSM.AUTO)
    for languages in ("kor+eng", "kor", "Hangul"):
        yield f"One block, {languages}", tesseract(folder, languages, tesserocr.PSM.SINGLE_BLOCK)
    if find_spec("rapidocr"):
        from rapidocr import RapidOCR

        rapid = RapidOCR()
        yield "RapidOCR's bundled model", lambda i: " ".join(rapid(i.convert("RGB")).txts or ())


def error_rate(found: str, text: str) -> float:
    found, text = " ".join(found.split()), " ".join(text.split())
    return Levenshtein.distance(found, text) / len(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=12, help="pages for each condition")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    if not (installed := find_languages(os.environ)):
        raise SystemExit(NOT_INSTALLED)
    texts = sample_texts(arguments.pages, arguments.seed)
    print(f"| Engine | {' | '.join(CONDITIONS)} | Seconds a page |\n|{'---|' * 6}")
    for name, engine in engines(installed):
        rates, seconds = [], 0.0
        for make in CONDITIONS.values():
            pages = [make(text, FONTS[i % len(FONTS)]) for i, text in enumerate(texts)]
            start = time.perf_counter()
            rates.append(mean(map(error_rate, map(engine, pages), texts)))
            seconds += (time.perf_counter() - start) / len(texts) / len(CONDITIONS)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
