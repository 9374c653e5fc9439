"""Failures that the user can mend. Each message names the cause and the remedy."""


class CurateError(Exception):
    """The run failed, and published nothing."""

    exit_code = 1


class UsageError(CurateError):
    """The options are wrong, whatever the input holds."""

    exit_code = 2
