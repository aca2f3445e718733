"""The exceptions, one for each status of the C library and for the reasons that need handling."""


class Error(Exception):
    """The system failed, or the operation was refused. It is also the base of the others."""

    code = 1
    """The exit code that the command gives for the same failure."""


class WrongPassphrase(Error):
    """A key has a passphrase, and it was not given or is wrong."""


class AccessChangeRefused(Error):
    """Rewrapping would let a revoked or expired key back in, drop an authority or widen access."""


class InvalidInput(Error, ValueError):
    """An argument, a policy or an attribute is invalid, or a file is of the wrong kind."""

    code = 2


class AccessDenied(Error):
    """No key satisfies the policy. The message says what is lacking."""

    code = 3


class Damaged(Error):
    """A file or a key is damaged, forged, or from a later version."""

    code = 4


class StalePublicKey(Damaged):
    """The public key is past its last day."""


class UntrustedSigner(Damaged):
    """A signer was demanded, and the file's is missing, forged, revoked or someone else."""


class CpabeWarning(UserWarning):
    """Something is doubtful, but the operation went on. With strict=True it is an Error."""


_BY_STATUS: dict[int, type[Error]] = {2: InvalidInput, 3: AccessDenied, 4: Damaged}
# By cpabe_status and cpabe_reason.
_BY_REASON: dict[tuple[int, int], type[Error]] = {
    (1, 3): WrongPassphrase,
    (1, 7): AccessChangeRefused,
    (4, 4): StalePublicKey,
    (4, 8): UntrustedSigner,
}


def exception_for(status: int, reason: int, message: str) -> Error:
    return _BY_REASON.get((status, reason), _BY_STATUS.get(status, Error))(message)
