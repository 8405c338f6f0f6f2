"""A reader for each kind of file. Their libraries are optional, so each imports its own."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from urllib.parse import urljoin
from zipfile import ZipFile

from glassfirm.base.errors import Invalid
from glassfirm.base.text import FileText, file_text, storable
from glassfirm.tools.documents import Part, tables

MAX_UNPACKED = 250 * 2**20
MAX_PAGES = 2000
MAX_PIXELS = 100_000_000
LONGEST_SIDE = 1568
"""Providers scale a larger picture down, or refuse it."""

_OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")
_LONG_LINE = re.compile(r"(?=.{1901})(.{950,1899} |.{1900})")


def folded(text: str) -> str:
    """`read_file` cuts a line at 2,000 characters, so a longer paragraph is broken up."""
    lines = storable(text).replace("\r\n", "\n").split("\n")
    return "\n".join(_fold(line) for line in lines)


def _fold(line: str) -> str:
    pieces, at = [], 0
    while piece := _LONG_LINE.match(line, at):
        pieces.append(piece[0])
        at = piece.end()
    return "\n".join([*pieces, line[at:]])


def table(source: Path, into: Path) -> Iterator[Part]:
    data = source.read_bytes()
    if data.startswith((b"PK\3\4", _OLD_OFFICE)):
        raise Invalid("it is a workbook with the name of a CSV file. Save it as .xlsx.")
    # A table is text even with NULs: some exports pad with them, and UTF-16 may lack its mark.
    file = file_text(data) or FileText(data.decode(json.detect_encoding(data), "surrogateescape"))
    if file.lossy:
        raise Invalid("it is not text in one encoding. Save it as CSV UTF-8, or as .xlsx.")
    notes = _encoding_notes(file)
    try:
        rows, doubts = tables.parse(file.text)
    except tables.Ambiguous as doubt:
        yield _text(into / "table.txt", file.text, "; ".join(["", str(doubt), *notes]))
    else:
        yield tables.write(into / "table.csv", rows, notes=[*notes, *doubts])


def workbook(source: Path, into: Path) -> Iterator[Part]:
    from glassfirm.tools.documents.workbooks import sheets

    _require_package(source, ".xlsx")
    taken: set[str] = set()
    for sheet in sheets(source):
        name = re.sub(r"[^\w.-]+", "_", sheet.title).strip("._")[:60] or "sheet"
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        yield tables.write(into / f"{name}.csv", sheet.rows, notes=sheet.notes)


def document(source: Path, into: Path) -> Iterator[Part]:
    import mammoth  # type: ignore[import-untyped]

    _require_package(source, ".docx")
    with source.open("rb") as file:
        without_data = mammoth.images.img_element(lambda _: {})
        converted = mammoth.convert_to_html(file, convert_image=without_data).value
    pictures = converted.count("<img")
    note = f"; its {pictures} pictures are left out" if pictures else ""
    yield _text(into / "text.md", _markdown(converted), note)


def pdf(source: Path, into: Path) -> Iterator[Part]:
    from pypdf import PdfReader

    reader = PdfReader(source)
    if reader.is_encrypted and not reader.decrypt(""):
        raise Invalid("it is protected by a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise Invalid(f"it has more than {MAX_PAGES:,} pages. Split it up.")
    pages = [page.extract_text().strip() for page in reader.pages]
    note = f"; {len(pages)} pages"
    if blank := pages.count(""):
        note += f", of which {blank} have no text and may be scans, which cannot be read"
    text = "\n\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1))
    yield _text(into / "text.txt", text, note)


def html(source: Path, into: Path, url: str, charset: str) -> Iterator[Part]:
    yield _text(into / "text.md", _markdown(source.read_bytes(), url, charset or None))


def picture(source: Path, into: Path) -> Iterator[Part]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    try:
        opened = Image.open(source, formats=("PNG", "JPEG", "GIF", "WEBP"))
    except UnidentifiedImageError:
        raise Invalid("it is not a PNG, JPEG, GIF or WebP picture. Save it as one.") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Invalid(f"it has more than {MAX_PIXELS:,} pixels. Scale it down.") from None
    upright = ImageOps.exif_transpose(opened).convert("RGBA")
    about = f"a picture of {upright.width} by {upright.height} pixels"
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white = Image.new("RGB", upright.size, "white")
    on_white.paste(upright, mask=upright)
    on_white.save(into / "picture.jpg", quality=90)
    yield Part("picture.jpg", about)


def other(source: Path, into: Path) -> Iterator[Part]:
    """Text needs no plain form, unless it is not UTF-8 or its lines are too long to read."""
    data = source.read_bytes()
    file = file_text(data) or file_text(data, json.detect_encoding(data))
    if file and not file.lossy and (file.encoding != "utf-8" or folded(file.text) != file.shown):
        yield _text(into / "text.txt", file.text, "; ".join(["", *_encoding_notes(file)]))


def _encoding_notes(file: FileText) -> list[str]:
    if not file.guessed:
        return []
    return [
        f"it is not UTF-8, and was read as {file.encoding}, which is a guess: if its words look "
        "wrong, read the original with another `encoding`"
    ]


def _text(path: Path, text: str, note: str = "") -> Part:
    text = folded(text.strip()) + "\n"
    path.write_bytes(text.encode())
    lines = text.count("\n")
    return Part(path.name, f"{lines:,} lines{note}")


def _markdown(markup: str | bytes, url: str = "", charset: str | None = None) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(markup, "html.parser", from_encoding=charset)
    for unseen in soup.select("script, style, template, svg, [hidden]"):
        unseen.extract()
    for image in soup.select("img"):
        image.replace_with(f"[picture: {image['alt']}]" if image.get("alt") else "")
    for link in soup.select("a[href]"):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    # Nothing is escaped, so that a quotation can be found in the text as it was written.
    converter = MarkdownConverter(
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(soup))


def _require_package(source: Path, suffix: str) -> None:
    with source.open("rb") as file:
        if file.read(len(_OLD_OFFICE)) == _OLD_OFFICE:
            raise Invalid(
                "it is protected by a password, or in Office's old format. "
                f"Save it as {suffix}, without a password."
            )
    with ZipFile(source) as package:
        # `zipfile` never unpacks more than the size that is stated here.
        if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED:
            raise Invalid(f"it unpacks to more than {MAX_UNPACKED // 2**20} MiB. Split it up.")


READERS: dict[str, Callable[..., Iterable[Part]]] = {
    reader.__name__: reader for reader in (table, workbook, document, pdf, html, picture, other)
}
