"""Turning a signal into an exception, so that workers are stopped and scratch is removed on the way out."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SHELLS_OFFSET = 128  # A shell reports death by a signal as this plus the signal's number.
_SECONDS_TO_RETRY = 0.02

_received: list[int] = []


class _Stopped(BaseException):
    pass


def stop(number: int, _frame: object = None) -> NoReturn:
    """Further signals are ignored, since they would cut the clean-up short."""
    _ignore_signals()
    _received.append(number)
    raise _Stopped


def until_stopped(command: Callable[[], int]) -> int:
    """Return the command's exit status. After a signal, end the process by that signal instead."""
    sys.unraisablehook = _stop_again
    try:
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, stop)
        status = command()
        _ignore_signals()
        return status
    except BaseException:
        # Not only `_Stopped`: a library that is interrupted while it loads raises an error of its own instead.
        if not _received:
            raise
    signal.signal(_received[0], signal.SIG_DFL)
    signal.raise_signal(_received[0])
    return _SHELLS_OFFSET + _received[0]  # The first process of a container is not ended by its own signal.


def _stop_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, and one of those runs after every import."""
    if not isinstance(unraisable.exc_value, _Stopped):
        sys.__unraisablehook__(unraisable)
        return
    signal.signal(_received[0], stop)
    threading.Timer(_SECONDS_TO_RETRY, os.kill, (os.getpid(), _received[0])).start()


def _ignore_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
