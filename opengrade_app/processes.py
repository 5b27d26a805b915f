"""What our long-running processes have in common."""

import ctypes
import gc
import logging
import signal
import sys

_PR_SET_PDEATHSIG = 1


def die_with_parent(last_signal: signal.Signals = signal.SIGKILL) -> None:
    """Have Linux signal this process when the *thread* that started it ends, even by kill -9."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(last_signal))


def prepare_to_serve() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    # Bulk work makes many objects and few cycles, so frequent collections find nothing.
    gc.set_threshold(100_000)
