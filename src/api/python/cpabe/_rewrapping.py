"""Giving encrypted files and messages new access."""

import functools
from collections.abc import Iterable
from typing import Any

from ._batches import Contexts, Operation, Policies, run_batches
from ._keys import Keys, handles_of
from ._library import c, call, encoded_or_null, handles, options
from ._streams import Bytes, Callbacks, Context, Readable, Writable, context_or_null


def rewrap(
    keys: Keys,
    public_keys: Keys,
    source: Bytes | Readable,
    destination: Writable,
    policy: str | None = None,
    *,
    context: Context | None = None,
    rekey: bool = False,
    allow_wider: bool = False,
    allow_drop: bool = False,
    allow_readmit: bool = False,
    insecure: bool = False,
    strict: bool = False,
) -> None:
    """Gives an encrypted file the newest revocations, and a new policy if there is one.

    The options are those of cpabe-rewrap(1). A Key keeps its tables from call to call.
    After an exception, discard what was written.
    """
    each = handles_of(keys, public_keys)
    settings = options(
        rekey=rekey,
        allow_wider=allow_wider,
        allow_drop=allow_drop,
        allow_readmit=allow_readmit,
        insecure=insecure,
        strict=strict,
    )
    about = encoded_or_null(policy), context_or_null(context)
    with Callbacks() as callbacks:
        streams = *callbacks.reader(source), *callbacks.writer(destination)
        call(c.cpabe_rewrap_with_context, *about, *handles(each), settings, *streams)


def rewrap_many(
    keys: Keys,
    public_keys: Keys,
    ciphertexts: Iterable[Bytes | tuple[Bytes, str | None] | None],
    policy: Policies = None,
    *,
    context: Contexts = None,
    allow_none: bool = False,
    raise_errors: bool = False,
    rekey: bool = False,
    allow_wider: bool = False,
    allow_drop: bool = False,
    allow_readmit: bool = False,
    insecure: bool = False,
    threads: int | None = None,
    strict: bool = False,
) -> list[Any]:
    """Rewraps data keys, or messages with headers of their own, as Encryptor.encrypt_many encrypts.

    One that needs no change comes back as it was.
    """
    each = handles_of(keys, public_keys)
    settings = options(
        rekey=rekey,
        allow_wider=allow_wider,
        allow_drop=allow_drop,
        allow_readmit=allow_readmit,
        insecure=insecure,
        threads=threads,
        strict=strict,
    )
    operation = Operation(functools.partial(c.cpabe_rewrap_batch, *handles(each), settings), True)
    return run_batches(
        operation, ciphertexts, policy, context, allow_none=allow_none, raise_errors=raise_errors
    )
