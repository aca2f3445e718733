"""Data keys, and the records under them."""

import os
from pathlib import Path
from typing import NamedTuple

from nacl import bindings
from nacl.exceptions import CryptoError
from nacl.signing import VerifyKey

from second import files, payload
from second.encoding import F, Missing, Refused, from_base64, parse_fingerprint, require

MARKER = b"\xc1"
PREFIX = 1 + 16 + 12
MAX_DATA_KEY = 32 << 20
MAX_CONTENTS = 1 << 30


def id_in(record):
    require(record[:1] == MARKER and len(record) >= PREFIX + payload.TAG, "not a record")
    return record[1:17].hex()


class DataKey(NamedTuple):
    secret: bytes
    padded: bool = False
    certificate: dict | None = None

    @classmethod
    def read(cls, key, file, name, trusted=None):
        """`name` is the id that it is stored under."""
        require(len(file) <= MAX_DATA_KEY, "too large for a data key")
        secret, header, statement = files.read(key, file, trusted, holds="data-key")
        require(len(secret) == 32 and header["compression"] == "none", "a malformed data key")
        certificate = statement and statement.fields()["certificate"]
        made = cls(secret, header.get("padded", False), certificate)
        require(made.id() == name, "another data key")
        return made

    def file(self, wrapped, file_key, signer=None):
        return files.write(wrapped, file_key, self.secret, signer, self.padded, holds="data-key")

    def digest(self):
        return F("data-key-id", self.secret, int(bool(self.certificate)), int(self.padded))

    def id(self):
        return self.digest()[:16].hex()

    def _key(self):
        return F("record-key", self.secret, int(bool(self.certificate)), int(self.padded))

    def _message(self, associated, data):
        authority = parse_fingerprint(self.certificate["fingerprint"])
        return F("signed-record", authority, self.digest(), associated, data)

    def prefix(self, nonce=None):
        return MARKER + self.digest()[:16] + (nonce or os.urandom(12))

    def seal_as_it_is(self, prefix, plain, context):
        """It adds no padding and no signature, so that a test can forge those."""
        seal = bindings.crypto_aead_chacha20poly1305_ietf_encrypt
        return prefix + seal(plain, _associated(prefix, context), prefix[17:], self._key())

    def unseal_as_it_is(self, record, context):
        require(id_in(record) == self.id(), "a record of another data key")
        prefix, unseal = record[:PREFIX], bindings.crypto_aead_chacha20poly1305_ietf_decrypt
        try:
            return unseal(record[PREFIX:], _associated(prefix, context), prefix[17:], self._key())
        except CryptoError as error:
            raise Refused("a damaged record, or another context") from error

    def seal(self, contents, context=None, signing_key=None):
        prefix, data = self.prefix(), contents
        if self.padded:
            data = len(data).to_bytes(4, "big") + data.ljust(payload.padded_size(len(data)), b"\0")
        if self.certificate:
            data += signing_key.sign(self._message(_associated(prefix, context), data)).signature
        return self.seal_as_it_is(prefix, data, context)

    def open(self, record, context=None):
        data = self.unseal_as_it_is(record, context)
        require(len(data) >= 64 * bool(self.certificate) + 4 * self.padded, "a record is cut short")
        if self.certificate:
            data, signature = data[:-64], data[-64:]
            message = self._message(_associated(record[:PREFIX], context), data)
            try:
                VerifyKey(from_base64(self.certificate["key"], 32)).verify(message, signature)
            except CryptoError as error:
                raise Refused("wrong signature of a record") from error
        contents = payload.unpad([data]) if self.padded else data
        require(len(contents) <= MAX_CONTENTS, "too large for a record")
        return contents


def decrypt(key, data, directory, trusted=None, context=None):
    """A record whose data key is in that directory, or an encrypted file."""
    if data[:1] != MARKER:
        return files.decrypt(key, data, trusted, context)
    path = Path(directory, f"{id_in(data)}.cpabe")
    if not path.exists():
        raise Missing("no such data key")
    return DataKey.read(key, path.read_bytes(), path.stem, trusted).open(data, context)


def _associated(prefix, context):
    return prefix + (b"\0" if context is None else b"\1" + context)
