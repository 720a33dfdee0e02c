"""A file's bytes as images that a model can be sent. The type comes from the content, never the name."""

import contextlib
import io
import re
import threading
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from medbench.errors import InputError
from medbench.question import Image
from medbench.suites import limits

_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_PDF_DOTS_PER_POINT = 150 / 72
_LONGEST_SIDE = 2400
_PDFIUM = threading.Lock()
"""PDFium may not be entered from two threads, even for different documents."""


def check_content(data: bytes, where: str) -> None:
    """Raises what `images_in` would, without the cost of drawing pages."""
    if _media_type(data, where) is None:
        with _pdf_pages(data, where) as pages:
            for page in pages:
                page.get_size()


def images_in(data: bytes, where: str) -> list[Image]:
    """An image as it is, or each page of a PDF."""
    if media_type := _media_type(data, where):
        return [Image(media_type, data)]
    with _pdf_pages(data, where) as pages:
        return [_drawn(page) for page in pages]


def _media_type(data: bytes, where: str) -> str | None:
    """None for a PDF."""
    for media_type, signature in _SIGNATURES.items():
        if signature.match(data):
            if not _is_whole(data, media_type):
                raise InputError(f"{where}: the image is cut short")
            return media_type
    if b"%PDF-" not in data[:1024]:
        raise InputError(f"{where}: not a PNG, JPEG, GIF, WebP or PDF")
    return None


def _is_whole(data: bytes, media_type: str) -> bool:
    if media_type == "image/png":
        return b"IEND\xaeB`\x82" in data
    if media_type == "image/webp":
        return len(data) >= 8 + int.from_bytes(data[4:8], "little")
    # Phones append data of their own after the end mark.
    return b"\xff\xd9" in data if media_type == "image/jpeg" else b"\x00;" in data


@contextlib.contextmanager
def _pdf_pages(data: bytes, where: str) -> Iterator[list[Any]]:
    try:
        pdfium = import_module("pypdfium2")
        import_module("PIL")
    except ImportError:
        raise InputError(
            f'{where}: a PDF needs the `pdf` extra; run pip install ".[pdf]" in medbench\'s source folder'
        ) from None
    with _PDFIUM:
        try:
            with contextlib.closing(pdfium.PdfDocument(data)) as document:
                if len(document) > limits.PDF_PAGES:
                    raise InputError(
                        f"{where}: has {len(document):,} pages, over the limit of {limits.PDF_PAGES} a PDF"
                    )
                yield list(document)
        except pdfium.PdfiumError as error:
            raise InputError(f"{where}: not a readable PDF: {error}") from None


def _drawn(page: Any) -> Image:
    scale = min(_PDF_DOTS_PER_POINT, _LONGEST_SIDE / max(*page.get_size(), 1))
    png = io.BytesIO()
    with contextlib.closing(page.render(scale=scale)) as bitmap:
        bitmap.to_pil().save(png, "PNG")
    return Image("image/png", png.getvalue())
