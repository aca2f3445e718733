"""The exceptions, one for each status of the C library and for the reasons that need handling."""


class Error(Exception):
    """The system failed, or the operation was refused. It is also the base of the others."""

    code = 1
    """The exit code that the command gives for the same failure."""
    reason = "failed"
    """Its cause, for a program to test: such as "revoked", "context" or "no-data-key"."""
    index: int | None = None
    """In a batch, the place of the message that has failed."""


class WrongPassphrase(Error):
    """A key has a passphrase, and it was not given or is wrong."""


class AccessChangeRefused(Error):
    """Rewrapping would let a revoked or expired key back in, drop an authority or widen access."""


class NoDataKey(Error):
    """A record's data key is not in the store, or not yet."""


class NotArrived(Error):
    """A part or an object that a vault needs is not there yet."""


class NotInVault(Error, FileNotFoundError):
    """The vault has no such path, as far as the keys open it."""


class InvalidInput(Error, ValueError):
    """An argument, a policy or an attribute is invalid, or a file is of the wrong kind."""

    code = 2
    reason = "invalid"


class AccessDenied(Error):
    """No key satisfies the policy. The message says what is lacking."""

    code = 3
    reason = "denied"


class Damaged(Error):
    """A file or a key is damaged, forged, or from a later version."""

    code = 4
    reason = "damaged"


class StalePublicKey(Damaged):
    """The public key is past its last day."""


class UntrustedSigner(Damaged):
    """A signer was demanded, and the file's is missing, forged, revoked or someone else."""


class CpabeWarning(UserWarning):
    """Something is doubtful, but the operation went on. With strict=True it is an Error."""


_BY_STATUS: dict[int, type[Error]] = {2: InvalidInput, 3: AccessDenied, 4: Damaged}
_BY_REASON: dict[tuple[int, str], type[Error]] = {
    (1, "passphrase"): WrongPassphrase,
    (1, "access-change"): AccessChangeRefused,
    (1, "no-data-key"): NoDataKey,
    (1, "not-arrived"): NotArrived,
    (1, "not-found"): NotInVault,
    (4, "stale-public-key"): StalePublicKey,
    (4, "signer"): UntrustedSigner,
}


def exception_for(status: int, reason: str, message: str) -> Error:
    error = _BY_REASON.get((status, reason), _BY_STATUS.get(status, Error))(message)
    error.reason = reason
    return error
