"""Background jobs: asking a participant's endpoint, and scoring.

The submission's row is the source of truth, and the queue only says when to look at it. A worker is a few
light threads that keep the rows; the heavy steps run in processes of their own.
"""

from medbench.server.jobs.queue import enqueue
from medbench.server.jobs.workers import drain, running, work

__all__ = ["drain", "enqueue", "running", "work"]
