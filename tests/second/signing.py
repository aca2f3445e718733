"""Signing keys, certificates and the statement at the start of a signed payload."""

import datetime
import json
import os
import time
from typing import NamedTuple

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from second import payload, serials, stanzas
from second.encoding import (
    F,
    J,
    Refused,
    expect_fields,
    from_base64,
    parse_day,
    parse_document,
    parse_fingerprint,
    parse_json,
    parse_number,
    require,
    typed,
)
from second.keys import check_holder, read_authority, read_secret
from second.policy import Tree

MAX_STATEMENT = 1 << 20
NEVER = "2199-12-31"
YEAR_2200 = 7_258_118_400


def _verify(key, message, signature, what):
    try:
        VerifyKey(from_base64(key, 32)).verify(message, signature)
    except CryptoError as error:
        raise Refused(f"wrong signature of {what}") from error


def certified(certificate):
    """What the authority signs."""
    expect_fields(certificate, "fingerprint serial name attributes issued expires key signature")
    check_holder(certificate)
    return F(
        "certificate",
        parse_fingerprint(certificate["fingerprint"]),
        from_base64(certificate["key"], 32),
        parse_number(certificate["serial"]),
        typed(certificate["name"], str),
        parse_day(certificate["issued"]),
        parse_day(certificate["expires"] or NEVER),
        *J(certificate["attributes"]),
    )


def _check_certificate(certificate, document):
    message, signature = certified(certificate), from_base64(certificate["signature"], 64)
    require(certificate["fingerprint"] == document["fingerprint"], "another authority's signer")
    _verify(document["authority"]["signing_key"], message, signature, "the certificate")


def _check_audience(audience):
    for clauses in typed(audience, list):
        for clause in typed(clauses, list):
            expect_fields(clause, "authority policy")
            parse_fingerprint(clause["authority"])
            Tree(clause | {"revoked": [], "date": None})


class Signer(NamedTuple):
    certificate: dict
    key: SigningKey

    @classmethod
    def read(cls, data, passphrase=None):
        document = parse_document(data, "signing-key")
        require(document["cpabe"] == 2, "version 1 has no signing keys")
        expect_fields(
            document, "cpabe kind certificate fingerprint authority protection secret checksum"
        )
        read_authority(document)
        certificate, key = document["certificate"], SigningKey(read_secret(document, passphrase))
        _check_certificate(certificate, document)
        require(bytes(key.verify_key) == from_base64(certificate["key"]), "another key's seed")
        return cls(certificate, key)

    def statement(self, header, binding=()):
        audience = [
            [{"authority": one["authority"], "policy": one["policy"]} for one in clauses]
            for clauses in map(stanzas.clauses_of, header["stanzas"])
        ]
        fields = {
            "certificate": self.certificate,
            "time": str(int(time.time())),
            "compression": header["compression"],
            "padded": header.get("padded", False),
            "stanzas": audience,
        }
        return Statement.of(fields, self.key, binding=binding)


class Statement(NamedTuple):
    data: bytes
    signature: bytes
    binding: tuple = ()  # the last fields of its digest, which are not stored

    @classmethod
    def of(cls, fields, key, salt=None, binding=()):
        """It checks nothing, so that a test can sign what is false."""
        data = (salt or os.urandom(32)) + json.dumps(fields).encode()
        unsigned = cls(data + b" " * (-len(data) % 256), b"", binding)
        return unsigned._replace(signature=key.sign(unsigned._message()).signature)

    @classmethod
    def unseal(cls, payload_key, sealed, binding=()):
        """Also returns the chunks that follow it."""
        length = int.from_bytes(sealed[:4], "big")
        require(0 < length <= MAX_STATEMENT and length % 256 == 0, "a statement's wrong length")
        end = 4 + length + 64 + payload.TAG
        plain = payload.unseal(F("statement-key", payload_key), sealed[4:end])
        return cls(plain[:length], plain[length:], binding), sealed[end:]

    def seal(self, payload_key):
        sealed = payload.seal(F("statement-key", payload_key), self.data + self.signature)
        return len(self.data).to_bytes(4, "big") + sealed

    def fields(self):
        return parse_json(self.data[32:])

    def digest(self):
        return F("statement", self.data, *self.binding)

    def _message(self, label="signed-statement", *more):
        authority = parse_fingerprint(self.fields()["certificate"]["fingerprint"])
        return F(label, authority, self.digest(), *more)

    def check(self, header, trusted):
        fields = self.fields()
        expect_fields(fields, "certificate time compression padded stanzas")
        certificate = fields["certificate"]
        certified(certificate)
        require(parse_number(fields["time"]) < YEAR_2200, "signed too late")
        typed(fields["padded"], bool)
        _check_audience(fields["stanzas"])
        _verify(certificate["key"], self._message(), self.signature, "the statement")
        form = header["compression"], header.get("padded", False)
        require((fields["compression"], fields["padded"]) == form, "signed in another form")
        if not trusted:
            return
        public = trusted.document
        _check_certificate(certificate, public)
        revoked = serials.parse_serials(public.get("revoked_signers", []))
        require(not serials.holds(revoked, int(certificate["serial"])), "a revoked signer")
        today = max(datetime.datetime.now(datetime.timezone.utc).date().isoformat(), public["date"])
        require((certificate["expires"] or NEVER) >= today, "an expired signer")

    def _chunk_messages(self, pieces):
        last = len(pieces) - 1
        return [self._message("signed-chunk", i, int(i == last), p) for i, p in enumerate(pieces)]

    def signed(self, pieces, key):
        messages = zip(pieces, self._chunk_messages(pieces), strict=True)
        return [piece + key.sign(message).signature for piece, message in messages]

    def verified(self, chunks):
        """Each without its signature."""
        pieces, key = [chunk[:-64] for chunk in chunks], self.fields()["certificate"]["key"]
        for chunk, message in zip(chunks, self._chunk_messages(pieces), strict=True):
            _verify(key, message, chunk[-64:], "a chunk")
        return pieces
