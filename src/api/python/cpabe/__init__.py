"""Encrypt to a policy over attributes. The keys and encrypted files are those of the command.

>>> office = Authority.create("office")
>>> alice = office.issue("dept = legal", "level = 4", name="alice")
>>> memo = encrypt(office.public_key, "dept = legal and level >= 3", b"The merger is on.")
>>> decrypt(alice, memo)
b'The merger is on.'
"""

from ._ciphers import Decryptor, Encryptor, Message, decrypt, encrypt
from ._errors import (
    AccessChangeRefused,
    AccessDenied,
    CpabeWarning,
    Damaged,
    Error,
    InvalidInput,
    NoDataKey,
    NotArrived,
    NotInVault,
    StalePublicKey,
    UntrustedSigner,
    WrongPassphrase,
)
from ._keys import Authority, Key, KeyLike, inspect
from ._library import c as _c
from ._policies import check_policy, quote, text
from ._rewrapping import rewrap, rewrap_many
from ._vaults import Vault, VaultEntry

__version__: str = _c.cpabe_version().decode()

__all__ = [
    "AccessChangeRefused",
    "AccessDenied",
    "Authority",
    "CpabeWarning",
    "Damaged",
    "Decryptor",
    "Encryptor",
    "Error",
    "InvalidInput",
    "Key",
    "KeyLike",
    "Message",
    "NoDataKey",
    "NotArrived",
    "NotInVault",
    "StalePublicKey",
    "UntrustedSigner",
    "Vault",
    "VaultEntry",
    "WrongPassphrase",
    "check_policy",
    "decrypt",
    "encrypt",
    "inspect",
    "quote",
    "rewrap",
    "rewrap_many",
    "text",
]

# So that tracebacks and pickles name the public module.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
