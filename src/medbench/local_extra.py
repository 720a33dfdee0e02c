"""torch and transformers, which only the `local` extra installs."""

from importlib import import_module
from types import ModuleType

from medbench.errors import ModelError


def torch_and_transformers(needed_by: str) -> tuple[ModuleType, ModuleType]:
    try:
        return import_module("torch"), import_module("transformers")
    except ImportError as error:
        raise ModelError(
            f'{needed_by} needs torch and transformers ({first_line(error)}); run pip install ".[local]" '
            "in medbench's source folder"
        ) from None


def first_line(error: BaseException) -> str:
    """Their errors can run to pages."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
