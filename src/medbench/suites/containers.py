"""The files in a folder, in a zip, or at a path, behind one face."""

import contextlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast

from medbench.errors import InputError
from medbench.suites import limits

RUN_MANIFEST = "run.json"
IMAGES = "images"

_OTHER_ARCHIVES = {b"Rar!": "RAR", b"7z\xbc\xaf": "7z", b"\x1f\x8b": "gzip"}
_UTF8_NAMES_FLAG = 0x800
_BUFFER_BYTES = 1 << 18


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    """Within its container."""
    where: str
    """Its name in messages."""
    size: int
    _open: Callable[[], AbstractContextManager[io.BufferedReader]]

    @contextlib.contextmanager
    def opened(self) -> Iterator[io.BufferedReader]:
        if self.size > limits.FILE_BYTES:
            raise InputError(f"{self.where}: over the limit of {limits.FILE_BYTES // limits.MB:,} MB a file")
        try:
            with self._open() as file:
                yield file
        except OSError as error:
            raise InputError(f"{self.where}: cannot be read: {error.strerror or error}") from None

    def read(self) -> bytes:
        with self.opened() as file:
            return file.read(self.size + 1)


@dataclass(frozen=True)
class Container:
    path: Path
    members: list[Member]
    is_single_file: bool = False
    is_zip: bool = False


def open_container(path: Path) -> Container:
    try:
        if path.is_dir():
            return Container(path, list(_folder_members(path)))
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not path.is_file():
            raise InputError(f"{path}: not a plain file or folder")
        with path.open("rb") as file:
            head = file.read(8)
        for magic, kind in _OTHER_ARCHIVES.items():
            if head.startswith(magic):
                raise InputError(
                    f"{path}: this is a {kind} archive, not a zip; unpack it and give the folder"
                )
        if head.startswith(b"PK") or path.suffix.lower() == ".zip":
            return Container(path, _zip_members(path), is_zip=True)
        return Container(path, [file_member(path)], is_single_file=True)
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot be read: {error.strerror}") from None


def file_member(path: Path, root: Path | None = None) -> Member:
    inner = PurePosixPath(path.relative_to(root or path.parent).as_posix())
    return Member(inner, str(path), path.stat().st_size, lambda: path.open("rb"))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _folder_members(root: Path) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=fail, followlinks=True):
        here = Path(folder)
        # A run kept inside a suite's folder is not part of the suite.
        if here.resolve() in seen or (here != root and RUN_MANIFEST in names):
            subfolders.clear()
            continue
        seen.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_litter(name))
        # Beside a folder of questions it holds none itself, and its links must not be followed.
        if IMAGES in subfolders and len(subfolders) > 1:
            subfolders.remove(IMAGES)
        yield from (file_member(here / name, root) for name in sorted(names) if not _is_litter(name))


def ensure_zip_within_limits(entries: list[zipfile.ZipInfo], where: str) -> None:
    if len(entries) > limits.ZIP_MEMBERS:
        raise InputError(f"{where}: over the limit of {limits.ZIP_MEMBERS:,} files in a zip")
    if sum(entry.file_size for entry in entries) > limits.UNPACKED_ZIP_BYTES:
        raise InputError(
            f"{where}: unpacks to over the limit of {limits.UNPACKED_ZIP_BYTES // limits.MB:,} MB"
        )


def _zip_members(path: Path) -> list[Member]:
    with _opened_zip(path, str(path)) as archive:
        entries = archive.infolist()
    ensure_zip_within_limits(entries, str(path))
    members = []
    for entry in entries:
        name = _entry_name(entry).replace("\\", "/")
        inner, where = PurePosixPath(name), f"{path}/{name}"
        if not name.endswith("/") and not any(_is_litter(part) for part in inner.parts if part != ".."):
            members.append(Member(inner, where, entry.file_size, partial(_open_entry, path, entry, where)))
    return sorted(members, key=lambda member: member.path)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """Windows writes names in GBK and macOS in UTF-8, and neither says so."""
    if not entry.flag_bits & _UTF8_NAMES_FLAG:
        for encoding in ("utf-8", "gb18030"):
            with contextlib.suppress(UnicodeError):
                return entry.orig_filename.encode("cp437").decode(encoding)
    return entry.filename


@contextlib.contextmanager
def _open_entry(path: Path, entry: zipfile.ZipInfo, where: str) -> Iterator[io.BufferedReader]:
    if entry.flag_bits & 1:
        raise InputError(f"{where}: protected by a password; unpack it and give the folder")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a bound, whatever size the zip declares.
        raise InputError(f"{where}: compressed by an unusual method; unpack it and give the folder")
    with _opened_zip(path, where) as archive, archive.open(entry) as file:
        yield io.BufferedReader(cast(io.RawIOBase, file), _BUFFER_BYTES)


@contextlib.contextmanager
def _opened_zip(path: Path, where: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise InputError(f"{where}: not a readable zip, perhaps cut short ({error})") from None
