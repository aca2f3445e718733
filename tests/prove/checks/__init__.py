"""Checks of the checker. None of this is trusted by a proof."""


class CheckerError(Exception):
    """The checker said something that is not so."""
