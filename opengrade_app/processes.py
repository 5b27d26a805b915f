"""Keeps child processes from outliving their parent."""

import ctypes
import signal
import sys

_PR_SET_PDEATHSIG = 1


def die_with_parent(last_signal: signal.Signals = signal.SIGKILL) -> None:
    """Have Linux signal this process when the *thread* that started it ends, even by kill -9."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(last_signal))
