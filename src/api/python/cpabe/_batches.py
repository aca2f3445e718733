"""Many messages in one call.

A foreign call or a ctypes object for each message would cost more than encrypting it does. So the
records are filled in and read a column at a time, by loops that run inside the interpreter.
"""

import ctypes
import io
import itertools
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import Error, InvalidInput
from ._library import (
    Buffer,
    Record,
    c,
    call,
    contents_of,
    encoded,
    exception_of,
    issue_warnings,
    output,
)
from ._streams import Bytes, Context, as_bytes, context_bytes

Policies = str | Iterable[str | None] | None
"""One for all the messages, or one for each."""
Contexts = Context | Iterable[Context | None] | None
"""One for all the messages, or one for each."""

# Enough to keep many threads busy, and few enough that Ctrl-C is noticed soon.
_BATCH_SIZE = 4096

# Each field of a cpabe_record is one word, or a cpabe_buffer of two.
_WORD = ctypes.sizeof(ctypes.c_size_t)
_TYPECODE = next(code for code in "LQ" if array(code).itemsize == _WORD)
_WIDTH = ctypes.sizeof(Record) // _WORD
_DATA, _SIZE, _POLICY, _OUTPUT, _FACTS, _ERROR = (
    getattr(Record, name).offset // _WORD
    for name in ("data", "size", "policy", "output", "facts", "error")
)
_NONE = type(None)


class Operation(NamedTuple):
    run: Callable[[int, int | None, int], int]
    """The library's function, given the addresses of records and of contexts, and their number."""
    takes_pairs: bool = False
    """Whether a message may be its contents and its policy."""
    with_facts: Callable[[bytes, Buffer], Any] | None = None
    """Makes a result of an output and its facts."""


def _words(values: Iterable[int]) -> "array[int]":
    return array(_TYPECODE, list(values))


def _addresses(joined: bytes, sizes: Sequence[int]) -> Iterator[int]:
    start = ctypes.cast(ctypes.c_char_p(joined), ctypes.c_void_p).value
    return itertools.accumulate(sizes[:-1], initial=start or 0)


def _policy_in_c(policy: str) -> bytes:
    # With a byte that is not UTF-8 for each NUL, the library refuses this record and no other.
    return b"\xff".join(map(encoded, policy.split("\0"))) + b"\0"


def _checked_policy(policy: str) -> str:
    if not isinstance(policy, str):
        raise TypeError(f"a policy is a str, not {type(policy).__name__}")
    return str(policy)


class _Batch:
    """Messages, policies and contexts side by side."""

    def __init__(
        self, messages: list[Any], policies: list[Any] | None, contexts: list[Any] | None
    ) -> None:
        self.messages: Sequence[Any] = messages
        self.policies: Sequence[Any] | None = policies
        self.contexts: Sequence[Any] | None = contexts
        self.settled: dict[int, Error | None] = {}
        """By their places, the results of those that the library is not given."""

    def split_pairs(self) -> None:
        kinds = set(map(type, self.messages))
        if not any(issubclass(kind, tuple) for kind in kinds):
            return
        if self.policies is not None:
            raise TypeError("give the policies either in pairs with the messages or as policy=")
        pairs = self.messages
        if kinds != {tuple} or set(map(len, pairs)) != {2}:
            pairs = [m if isinstance(m, tuple) and len(m) == 2 else (m, None) for m in pairs]
        self.messages, self.policies = [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def _converted(self, column: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
        values = []
        for place, value in enumerate(column):
            try:
                values.append(None if value is None else convert(value))
            except (TypeError, ValueError) as fault:
                values.append(None)
                wrong = InvalidInput(f"a part of the message is of the wrong type: {fault}")
                self.settled.setdefault(place, wrong)
        return values

    def convert_types(self, allow_none: bool) -> None:
        if set(map(type, self.messages)) != {bytes}:
            for place, message in enumerate(self.messages):
                if message is None:
                    refusal = InvalidInput("the message is None; allow_none=True passes that on")
                    self.settled[place] = None if allow_none else refusal
            self.messages = self._converted(self.messages, as_bytes)
        if self.policies is not None and not set(map(type, self.policies)) <= {str, _NONE}:
            self.policies = self._converted(self.policies, _checked_policy)
        if self.contexts is not None and not set(map(type, self.contexts)) <= {bytes, _NONE}:
            try:
                self.contexts = list(map(str.encode, self.contexts))
            except (TypeError, ValueError):
                self.contexts = self._converted(self.contexts, context_bytes)

    def _unsettled(self, column: Sequence[Any]) -> Sequence[Any]:
        if not self.settled:
            return column
        return [value for place, value in enumerate(column) if place not in self.settled]

    def run(self, operation: Operation) -> tuple[list[Any], Iterable[int]]:
        """Returns the results, and the places of those that may be errors, in order."""
        messages = self._unsettled(self.messages)
        results, has_failed = self._call(operation, messages) if messages else ([], False)
        if self.settled:
            made = iter(results)
            places = range(len(self.messages))
            results = [self.settled[at] if at in self.settled else next(made) for at in places]
        return results, range(len(results)) if has_failed else sorted(self.settled)

    def _call(self, operation: Operation, messages: Sequence[bytes]) -> tuple[list[Any], bool]:
        count, sizes = len(messages), list(map(len, messages))
        records = array(_TYPECODE, bytes(count * _WIDTH * _WORD))
        # The records point into these three, which live until this returns.
        data, policies, contexts = b"".join(messages), b"", b""
        records[_DATA::_WIDTH] = _words(_addresses(data, sizes))
        records[_SIZE::_WIDTH] = _words(sizes)
        if self.policies is not None:
            each = self._unsettled(self.policies)
            texts = {policy: _policy_in_c(policy) for policy in set(each) - {None}}
            policies = b"".join(texts.values())
            starts = _addresses(policies, list(map(len, texts.values())))
            address_of = dict(zip(texts, starts, strict=False)) | {None: 0}
            records[_POLICY::_WIDTH] = _words(map(address_of.__getitem__, each))
        spans = None
        if self.contexts is not None:
            contexts, spans = _spans_of(self._unsettled(self.contexts))
        address = records.buffer_info()[0]
        try:
            status = operation.run(address, spans and spans.buffer_info()[0], count)
            issue_warnings()
            return _results_in(records, operation, status != 0), status != 0
        finally:
            c.cpabe_records_clear(address, count)


def _spans_of(contexts: Sequence[bytes | None]) -> tuple[bytes, "Any"]:
    present: Sequence[Any] = [one or b"" for one in contexts] if None in contexts else contexts
    joined, sizes = b"".join(present), list(map(len, present))
    addresses = _addresses(joined, sizes)
    if present is not contexts:
        addresses = (0 if one is None else at for one, at in zip(contexts, addresses, strict=True))
    spans = array(_TYPECODE, bytes(2 * len(sizes) * _WORD))
    spans[0::2], spans[1::2] = _words(addresses), _words(sizes)
    return joined, spans


def _results_in(records: "array[int]", operation: Operation, has_failed: bool) -> list[Any]:
    address, count = records.buffer_info()[0], len(records) // _WIDTH
    with output() as joined:
        call(c.cpabe_records_join, address, count, ctypes.byref(joined))
        outputs = io.BytesIO(contents_of(joined))
    results: list[Any] = list(map(outputs.read, records[_OUTPUT + 1 :: _WIDTH]))
    if operation.with_facts is not None:
        facts = map(Buffer, records[_FACTS::_WIDTH], records[_FACTS + 1 :: _WIDTH])
        results = list(map(operation.with_facts, results, facts))
    for place, error in enumerate(records[_ERROR::_WIDTH] if has_failed else ()):
        if error:
            results[place] = exception_of(error)
    return results


class _Column:
    """One value for all the messages, or one for each."""

    def __init__(self, name: str, given: Any) -> None:
        self._name, self._for_all = name, given
        self._each: Iterator[Any] | None = None
        if given is None or isinstance(given, Bytes | str):
            return
        if isinstance(given, Mapping | set | frozenset) or not isinstance(given, Iterable):
            raise TypeError(f"{name} cannot be {type(given).__name__}; give one, or one for each")
        self._each = iter(given)

    def take(self, count: int) -> list[Any] | None:
        if self._each is None:
            return None if self._for_all is None else [self._for_all] * count
        if len(values := list(itertools.islice(self._each, count))) < count:
            raise InvalidInput(f"{self._name} has fewer items than there are messages")
        return values

    def finish(self) -> None:
        if self._each is not None and list(itertools.islice(self._each, 1)):
            raise InvalidInput(f"{self._name} has more items than there are messages")


def run_batches(
    operation: Operation,
    messages: Iterable[Any],
    policy: Policies,
    context: Contexts,
    *,
    allow_none: bool,
    raise_errors: bool,
) -> list[Any]:
    if isinstance(messages, Mapping | Bytes | str):  # going through a dict would drop its policies
        raise TypeError(f"expected a list of messages, not {type(messages).__name__}")
    policies, contexts = _Column("policy", policy), _Column("context", context)
    rest = iter(messages)
    results: list[Any] = []
    while some := list(itertools.islice(rest, _BATCH_SIZE)):
        batch = _Batch(some, policies.take(len(some)), contexts.take(len(some)))
        if operation.takes_pairs:
            batch.split_pairs()
        batch.convert_types(allow_none)
        made, doubtful = batch.run(operation)
        for place in doubtful:
            if isinstance(error := made[place], Error):
                error.index = len(results) + place
                if raise_errors:
                    error.args = (f"message {error.index}: {error}",)
                    raise error
        results += made
    policies.finish()
    contexts.finish()
    return results
