"""The files that a row's `img_path` names: found, kept inside the suite, and checked."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from medbench.errors import InputError
from medbench.question import Image, ImageLoader
from medbench.suites import limits
from medbench.suites.containers import IMAGES, Container, Member, file_member
from medbench.suites.image_formats import check_content, images_in
from medbench.suites.rows import Row


class ImageFolder:
    """The `images` folder beside a question file's folder. Nothing is read until it is asked for."""

    def __init__(self, container: Container, questions: Member) -> None:
        self._zipped: dict[PurePosixPath, Member] | None = None
        if container.is_zip:
            inner = questions.path.parent.parent / IMAGES
            self.path = container.path / inner
            self._zipped = {
                member.path.relative_to(inner): member
                for member in container.members
                if member.path.is_relative_to(inner)
            }
        else:
            # Not resolved: where the questions are links, the images lie beside the links.
            self.path = Path(os.path.abspath(questions.where)).parent.parent / IMAGES  # noqa: PTH100
        self._hashes: dict[str, bytes] = {}

    @property
    def exists(self) -> bool:
        return self.path.is_dir() if self._zipped is None else bool(self._zipped)

    def checked_hash(self, name: str) -> bytes:
        """Raises `InputError` unless the file can be sent."""
        if name not in self._hashes:
            member = self._member(name)
            data = member.read()
            check_content(data, member.where)
            self._hashes[name] = hashlib.sha256(data).digest()
        return self._hashes[name]

    def loaders(self, row: Row) -> tuple[ImageLoader, ...]:
        return tuple(partial(self._load, name) for name in row.image_names)

    def _load(self, name: str) -> list[Image]:
        member = self._member(name)
        data = member.read()
        if hashlib.sha256(data).digest() != self.checked_hash(name):
            raise InputError(f"{member.where}: changed during the run; put it back as it was")
        return images_in(data, member.where)

    def _member(self, name: str) -> Member:
        inner = PurePosixPath(name.replace("\\", "/"))
        if inner.is_absolute() or ".." in inner.parts or PureWindowsPath(name).drive:
            raise InputError(f"`img_path` {name!r} must be a path inside {self.path}")
        member = self._on_disk(inner) if self._zipped is None else self._zipped.get(inner)
        if member is None:
            raise InputError(f"no image {name!r} in {self.path}")
        if member.size > limits.IMAGE_BYTES:
            raise InputError(
                f"{member.where}: over the limit of {limits.IMAGE_BYTES // limits.MB} MB an image"
            )
        return member

    def _on_disk(self, inner: PurePosixPath) -> Member | None:
        try:
            path = (self.path / inner).resolve()
            if not path.is_relative_to(self.path.parent.resolve() / IMAGES):
                raise InputError(f"`img_path` {str(inner)!r} leads by a link out of {self.path}")
            return file_member(path) if path.is_file() else None
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or "not a usable path"
            raise InputError(f"the image {str(inner)!r} cannot be read: {cause}") from None


@dataclass
class ImageSurvey:
    fingerprint: str | None = None
    """Of the images' content in order. None if there are no images, or any is at fault."""
    faults: list[str] = field(default_factory=list)


def survey_images(rows: Iterable[Row], folder: ImageFolder | None, where: str) -> ImageSurvey:
    if folder is None:
        return ImageSurvey()
    if not folder.exists:
        return ImageSurvey(faults=[f"{where}: its rows have images, and there is no folder {folder.path}"])
    digest, faults = hashlib.sha256(), []
    for row in rows:
        for name in row.image_names:
            try:
                digest.update(folder.checked_hash(name))
            except InputError as error:
                faults.append(f"{where}: line {row.line}: {error}")
    return ImageSurvey(None if faults else digest.hexdigest(), faults)
