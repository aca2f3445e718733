"""Attacks on signed and padded files, by someone who has the file key and so makes valid tags.

Each forgery is put together by the same code as a control that the program accepts.
"""

import json
import random
from dataclasses import dataclass, replace

import pytest
from nacl.signing import SigningKey

from second import files, payload
from second.authority import Authority
from second.encoding import Refused, to_base64
from second.ledger import Ledger
from second.payload import CHUNK
from second.signing import Signer, Statement, certified

CONTENTS = random.Random(1).randbytes(5 * CHUNK + 1000)
OTHER = random.Random(2).randbytes(len(CONTENTS))
TRUST = ["-P", "acme/public.json"]
BY_ANA = [*TRUST, "--signer", "ana"]


@dataclass(frozen=True)
class Parts:
    """A file, taken apart down to the plaintext of its chunks."""

    header: dict
    bodies: bytes
    file_key: bytes
    statement: Statement | None
    chunks: list

    def joined(self):
        key = files.payload_key(self.file_key, self.header)
        return (
            files.write_header(self.header, self.bodies, self.file_key)
            + (self.statement.seal(key) if self.statement else b"")
            + payload.seal_chunks(key, self.chunks)
        )

    def pieces(self):
        return [chunk[:-64] for chunk in self.chunks] if self.statement else self.chunks

    def with_header(self, **fields):
        return replace(self, header=self.header | fields)

    def signed_by(self, key, pieces=None, **fields):
        statement = Statement.of(self.statement.fields() | fields, key)
        chunks = statement.signed(pieces or self.pieces(), key)
        return replace(self, statement=statement, chunks=chunks)


class Office(Authority):
    """Ana signs. Eve can read her files, and has a signing key of her own."""

    def __init__(self, folder):
        super().__init__(folder, "bls12-381")
        self.reader = self.issue("eve.key", "staff")
        self.run("setup", "rogue")
        self.ana = self.certify("acme", "ana", "manager")
        self.eve = self.certify("acme", "eve", "staff")
        self.false_ana = self.certify("rogue", "ana", "manager")
        self.signed, self.other = (self.parts(data) for data in (CONTENTS, OTHER))
        self.padded = self.parts(CONTENTS, "--pad")

    def certify(self, authority, name, attribute):
        path = f"{authority}-{name}"
        self.run("keygen", "-a", authority, "--signing", "-n", name, "-o", path, attribute)
        return Signer.read(self.text(path))

    def parts(self, contents, *options):
        file = self.encrypt("staff", "--sign", "acme-ana", *options, contents=contents)
        header, bodies, file_key, sealed = files.open_header(self.reader, file)
        key = files.payload_key(file_key, header)
        statement, sealed = Statement.unseal(key, sealed)
        chunks = payload.unseal_chunks(key, sealed, 64 + 4 * header.get("padded", False))
        return Parts(header, bodies, file_key, statement, chunks)

    def accepts(self, parts, *options, contents=CONTENTS):
        assert self.run("decrypt", "-k", "eve.key", *options, given=parts.joined()) == contents

    def refuses(self, parts, says, *options, before=0):
        """Nothing may come out but true contents, and only from the first `before` chunks."""
        result = self.attempt("decrypt", "-k", "eve.key", *options, given=parts.joined())
        assert result.returncode == 4 and says in result.stderr.decode(), result.stderr
        assert CONTENTS[: before * CHUNK].startswith(result.stdout)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return Office(tmp_path_factory.mktemp("office"))


def changed(chunks, index):
    return [*chunks[:index], b"evil" + chunks[index][4:], *chunks[index + 1 :]]


# Each gives the chunks, and the index of the first that is false.
CHUNK_ATTACKS = {
    "changed first": lambda ours, other: (changed(ours, 0), 0),
    "changed last": lambda ours, other: (changed(ours, 5), 5),
    "reordered": lambda ours, other: ([ours[0], ours[2], ours[1], *ours[3:]], 1),
    "repeated": lambda ours, other: ([*ours[:3], ours[2], *ours[4:]], 3),
    "spliced": lambda ours, other: ([*ours[:4], other[4], ours[5]], 4),
    "all from another file": lambda ours, other: (other, 0),
    "cut, with last set": lambda ours, other: (ours[:3], 2),
}


@pytest.mark.parametrize("attack", CHUNK_ATTACKS)
def test_chunks_with_valid_tags(office, attack):
    chunks, first = CHUNK_ATTACKS[attack](office.signed.chunks, office.other.chunks)
    forged, says = replace(office.signed, chunks=chunks), f"forged: chunk {first + 1} "
    for options in [BY_ANA, [*BY_ANA, "-j1"], [], ["--salvage"]]:
        office.refuses(forged, says, *options, before=first)
    office.refuses(forged, says, *BY_ANA, "--offset", str(first * CHUNK + 9), "--length", "1")
    rekey = office.attempt("rewrap", "-k", "eve.key", *TRUST, "--rekey", given=forged.joined())
    assert rekey.returncode == 4 and says in rekey.stderr.decode()

    # The same chunks pass once Ana herself has signed them.
    control = forged.signed_by(office.ana.key)
    office.accepts(control, *BY_ANA, contents=b"".join(forged.pieces()))


def test_a_file_cannot_be_extended(office):
    short = office.parts(CONTENTS[:CHUNK])
    office.accepts(short, *BY_ANA, contents=CONTENTS[:CHUNK])
    office.refuses(replace(short, chunks=short.chunks * 2), "forged: chunk 1 ", *BY_ANA)


def test_a_swapped_certificate(office):
    signed, eve = office.signed, office.eve
    as_eve = signed.signed_by(eve.key, certificate=eve.certificate)
    office.accepts(as_eve, *TRUST, "--signer", "eve")
    office.refuses(as_eve, "and not by 'ana'", *BY_ANA)
    office.refuses(as_eve, "needs manager", *TRUST, "--signed-by", "manager")
    # Her certificate over Ana's chunks, and Ana's over hers.
    office.refuses(replace(as_eve, chunks=signed.chunks), "chunk 1 ", *TRUST, "--signer", "eve")
    office.refuses(replace(signed, chunks=as_eve.chunks), "chunk 1 ", *BY_ANA)
    borrowed = signed.signed_by(eve.key)
    for options in [[], ["--length", "0"], ["--dry-run"]]:
        office.refuses(borrowed, "statement is not signed by the key", *BY_ANA, *options)


@pytest.mark.parametrize(
    "edit",
    [
        {"name": "ana"},
        {"attributes": [["flag", "manager"]]},
        {"serial": "77"},
        {"issued": "2001-01-01"},
        {"expires": "2150-01-01"},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_an_edited_certificate(office, edit):
    forged = office.signed.signed_by(office.eve.key, certificate=office.eve.certificate | edit)
    office.refuses(forged, "not signed by the authority", *TRUST, "--signed-by", "staff or manager")
    claim = office.attempt("decrypt", "-k", "eve.key", given=forged.joined())
    assert claim.stdout == CONTENTS and b"said to be signed" in claim.stderr


def test_a_certificate_for_another_key(office):
    key = SigningKey.generate()
    certificate = office.ana.certificate | {"key": to_base64(bytes(key.verify_key))}
    own = certificate | {"signature": to_base64(key.sign(certified(certificate)).signature)}
    for one in (certificate, own):
        forged = office.signed.signed_by(key, certificate=one)
        office.accepts(forged)
        office.refuses(forged, "not signed by the authority", *BY_ANA)


def test_a_certificate_from_another_authority(office):
    certificate, key = office.false_ana
    forged = office.signed.signed_by(key, certificate=certificate)
    office.accepts(forged, "-P", "rogue/public.json", "--signer", "ana")
    office.refuses(forged, "from another authority", *BY_ANA)
    relabelled = certificate | {"fingerprint": office.ana.certificate["fingerprint"]}
    forged = office.signed.signed_by(key, certificate=relabelled)
    office.refuses(forged, "not signed by the authority", *BY_ANA)


def test_a_stripped_signature(office):
    signed = office.signed
    stripped = replace(signed.with_header(signed=False), statement=None, chunks=signed.pieces())
    office.accepts(stripped)
    office.refuses(stripped, "is not signed", *BY_ANA)
    office.refuses(replace(stripped, header=signed.header), "statement", *BY_ANA)


def test_changed_compression(office):
    packed = office.parts(CONTENTS, "--compress")
    office.accepts(packed, *BY_ANA)
    for parts, other in [(packed, "none"), (office.signed, "zstd")]:
        forged = parts.with_header(compression=other)
        office.refuses(forged, "not as it was signed", *BY_ANA)
        data = parts.statement.data.replace(parts.header["compression"].encode(), other.encode())
        forged = replace(forged, statement=parts.statement._replace(data=data))
        office.refuses(forged, "statement is not signed", *BY_ANA)
    control = packed.with_header(compression="none").signed_by(office.ana.key, compression="none")
    office.accepts(control, *BY_ANA, contents=b"".join(packed.pieces()))


def test_a_forged_frame_is_not_decompressed(office):
    packed = office.parts(bytes(3 * CHUNK), "--compress")
    (chunk,) = packed.chunks
    forged = replace(packed, chunks=[chunk[:20] + b"junk" + chunk[24:]])
    office.refuses(forged, "forged: chunk 1 ", *BY_ANA)
    marker_kept = replace(forged, chunks=packed.statement.signed(forged.pieces(), office.ana.key))
    office.refuses(marker_kept, "compressed contents are malformed", *BY_ANA)


def test_changed_padding(office):
    padded = office.padded
    office.accepts(padded, *BY_ANA)
    office.refuses(padded.with_header(padded=False), "not as it was signed", *BY_ANA)
    office.refuses(office.signed.with_header(padded=True), "not as it was signed", *BY_ANA)
    # A larger count would turn a zero of the padding into contents.
    longer = [*padded.chunks[:5], (1001).to_bytes(4, "big") + padded.chunks[5][4:]]
    forged = replace(padded, chunks=longer)
    office.refuses(forged, "forged: chunk 6 ", *BY_ANA, before=5)
    office.accepts(forged.signed_by(office.ana.key), *BY_ANA, contents=CONTENTS + b"\0")


def counted(count, data=b""):
    return count.to_bytes(4, "big") + data.ljust(CHUNK, b"\0")


@pytest.mark.parametrize("zero_chunks", [0, 3, 5])
@pytest.mark.parametrize("options", [[], ["--length", "1G"]], ids=["whole", "range"])
def test_padding_has_one_reading(office, zero_chunks, options):
    unsigned = replace(office.padded.with_header(signed=False), statement=None)
    start = [counted(9, CONTENTS[:9]), *[counted(0)] * zero_chunks]
    office.accepts(replace(unsigned, chunks=[*start, counted(0)]), *options, contents=CONTENTS[:9])
    for chunks in [[*start, counted(1, b"x")], [*start, counted(0, b"x")], [counted(CHUNK + 1)]]:
        office.refuses(replace(unsigned, chunks=chunks), "padding", *options, before=1)


def test_the_key_binds_the_form(office):
    """Even with the header's MAC mended, counts cannot be passed off as contents."""
    unsigned = replace(office.padded.with_header(signed=False), statement=None)
    unsigned = replace(unsigned, chunks=[counted(3, b"abc")[:260]])
    office.accepts(unsigned, contents=b"abc")
    front = files.write_header(unsigned.header, unsigned.bodies, unsigned.file_key)
    plain = files.write_header(
        unsigned.header | {"padded": False}, unsigned.bodies, unsigned.file_key
    )
    forged = plain + unsigned.joined()[len(front) :]
    assert office.attempt("decrypt", "-k", "eve.key", given=forged).returncode == 4
    office.refuses(unsigned.with_header(cpabe=1), "unknown field")


def test_a_backdated_signature_of_a_revoked_signer(office):
    thief = office.certify("acme", "bo", "manager")
    old = office.signed.signed_by(thief.key, certificate=thief.certificate, time="1000")
    demand = [*TRUST, "--signed-by", "manager"]
    office.accepts(old, *demand)
    office.run("revoke", "-a", "acme", "bo")
    office.refuses(old, "which is revoked", *demand)
    office.accepts(old, *demand, "--allow-revoked-signer")

    public, ledger = office.key("acme/public.json"), Ledger(office.text("acme/ledger.jsonl"))
    with pytest.raises(Refused, match="a revoked signer"):
        files.decrypt(office.reader, old.joined(), public)
    assert ledger.revoked_signers == [(4, 4)] and ledger.next_serial() == 5
    assert [entry["name"] for entry in ledger.certified] == ["ana", "eve", "bo"]


@pytest.mark.parametrize("options", ["--pad", "--sign", "--pad --sign", "--compress --pad --sign"])
def test_the_second_reader_agrees_also_after_a_new_key(office, options):
    options = options.replace("--sign", "--sign acme-ana").split()
    trusted = office.key("acme/public.json") if "--sign" in options else None
    file = office.encrypt("staff", *options, contents=CONTENTS)
    again = office.run("rewrap", "-k", "eve.key", *TRUST, "--rekey", given=file)
    assert json.loads(again.split(b"\n")[0])["cpabe"] == 2 and again[-100:] != file[-100:]
    assert files.decrypt(office.reader, again, trusted) == CONTENTS


def test_the_padded_size_is_as_specified(office):
    assert sum(len(p) - 4 for p in office.padded.pieces()) == payload.padded_size(len(CONTENTS))
    assert office.padded.statement.fields()["stanzas"] == [
        [{"authority": office.ana.certificate["fingerprint"], "policy": [["flag", "staff"]]}]
    ]
