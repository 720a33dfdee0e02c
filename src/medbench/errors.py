"""The faults that a user can mend. Each message is one line: where, what, and what to do."""


class MedBenchError(Exception):
    """Base of every error that medbench raises on purpose."""


class InputError(MedBenchError):
    """A path, file or argument cannot be used. Nothing was overwritten."""


class ModelError(MedBenchError):
    """The model cannot be asked at all: a wrong URL, key or name, or no credit."""


class RunStopped(MedBenchError):
    """A run ended early. Its replies so far are kept, and the same call resumes it."""
