"""Checking policies, and putting values from data into them."""

import contextlib
import ctypes
import functools
import json
import re

from ._errors import InvalidInput
from ._keys import KeyLike, handles_of
from ._library import Handle, c, call, contents_of, encoded, handles, options, output


@functools.lru_cache(typed=True)
def _settings(strict: bool) -> Handle:
    """Making them would take as long as checking a short policy."""
    return options(strict=strict)


def check_policy(policy: str, *keys: KeyLike, strict: bool = False) -> str:
    """Returns the policy in its canonical form, or raises InvalidInput.

    With public keys, it also checks their declarations. With secret keys, it raises AccessDenied
    unless they satisfy the policy.
    """
    each = handles_of(keys or None)
    with output() as facts:
        settings = _settings(strict)
        call(c.cpabe_check_policy, encoded(policy), *handles(each), settings, ctypes.byref(facts))
        canonical: str = json.loads(contents_of(facts))["policy"]
        return canonical


def _in_quotes(value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected str, not {type(value).__name__}")
    return '"' + value.replace('"', '""') + '"'


def text(value: str) -> str:
    """Returns a policy's or an attribute's spelling of exactly that text, even of 007 or today."""
    return f"text({_in_quotes(value)})"


def quote(value: str) -> str:
    """Returns the value as a policy must spell it, so that it cannot add conditions of its own.

    42 and 2027-03-01 are read as a number and a date. A value that reading would change, such as
    007, is refused, since it would let in the holder of another.
    """
    quoted, as_text = _in_quotes(value), check_policy(f"v = {text(value)}")
    with contextlib.suppress(InvalidInput):  # a date that is ambiguous or impossible
        read = check_policy(f"v = {quoted}")
        if read == as_text or (re.fullmatch("[0-9-]+", value) and read == f"v = {value}"):
            return quoted
    raise InvalidInput(
        f"{value!r} would not be read as it is written; for exactly that text, use cpabe.text "
        "in the key and in the policy, or write a number or a date as 7 or 2027-03-01"
    )
