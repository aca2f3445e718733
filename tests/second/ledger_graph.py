"""The links and signatures of a ledger's lines."""

from nacl.exceptions import CryptoError
from nacl.signing import VerifyKey

from second.encoding import F, Refused, from_base64, parse_count, parse_json, require, typed

ENDING = len(',"signature":""}}') + 88


def _hashes(extension, name):
    return [from_base64(text, 32) for text in typed(extension.get(name, []), list)]


def is_linked(fields):
    return isinstance(fields.get("ext"), dict) and "after" in fields["ext"]


class Graph:
    """Of the lines that have an event, without the white space around them."""

    def __init__(self, lines, public):
        self.texts = {F("ledger-line", line): line for line in lines}
        self.links = {}
        for name, text in self.texts.items():
            if is_linked(fields := parse_json(text)):
                self.links[name] = fields["ext"]
        in_batches = {one for name in self.links for one in self._batch(name, public)}

        def named(*fields):
            links = [self.links[name] for name in in_batches if name in self.links]
            return {one for each in links for field in fields for one in _hashes(each, field)}

        self.adopted = named("adopts")
        self.signed = in_batches | (self.adopted & self.texts.keys())
        expected = named("after", "adopts", "awaits") | set(_hashes(public.get("ext", {}), "heads"))
        self.missing = expected - self.texts.keys() - named("lost")
        self.heads = (in_batches - named("after", "adopts")) | self.missing

    def is_signed(self, line):
        return F("ledger-line", line) in self.signed

    def verify(self):
        require(self.signed == self.texts.keys(), "a line is not signed")
        require(not self.missing, "a line is missing")

    def _batch(self, name, public):
        """The lines that this one's signature covers."""
        text, count = self.texts[name], parse_count(self.links[name].get("signs", 0))
        start, ending = text[:-ENDING], text[-ENDING:]
        if not (ending.startswith(b',"signature":"') and ending.endswith(b'"}}')):
            return
        message = F("ledger-batch", bytes.fromhex(public["fingerprint"]), F("ledger-line", start))
        try:
            signer = VerifyKey(from_base64(public["authority"]["signing_key"]))
            signer.verify(message, from_base64(ending[14:-3].decode("latin-1"), 64))
        except (CryptoError, Refused):
            return
        for _ in range(count):
            yield name
            after = _hashes(self.links.get(name, {}), "after")
            if len(after) != 1 or after[0] not in self.texts:
                return
            [name] = after
