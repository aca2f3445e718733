"""The AEAD, the chunks that it seals, and zstd frames."""

import zstandard
from nacl import bindings
from nacl.exceptions import CryptoError

from second.encoding import F, Refused, require

CHUNK = 65_536
TAG = 16
FRAME = 1_048_576
MAX_COMPRESSED = 1_056_768


def seal(key, data, nonce=bytes(12)):
    return bindings.crypto_aead_chacha20poly1305_ietf_encrypt(data, None, nonce, key)


def unseal(key, data, nonce=bytes(12)):
    require(len(data) >= TAG, "sealed data is cut short")
    try:
        return bindings.crypto_aead_chacha20poly1305_ietf_decrypt(data, None, nonce, key)
    except CryptoError as error:
        raise Refused("sealed data is damaged") from error


def _chunks(data, size):
    for index, start in enumerate(range(0, max(len(data), 1), size)):
        last = start + size >= len(data)
        yield data[start : start + size], index.to_bytes(11, "big") + bytes([last])


def seal_stream(key, stream):
    return b"".join(seal(key, *chunk) for chunk in _chunks(stream, CHUNK))


def seal_chunks(key, chunks):
    nonces = (i.to_bytes(11, "big") + bytes([i == len(chunks) - 1]) for i in range(len(chunks)))
    return b"".join(seal(key, *chunk) for chunk in zip(chunks, nonces, strict=True))


def unseal_chunks(key, payload, extra):
    """`extra` is the size of a chunk's count and signature."""
    chunks = [unseal(key, *chunk) for chunk in _chunks(payload, CHUNK + extra + TAG)]
    require(len(chunks[-1]) >= extra + (len(chunks) > 1), "an empty last chunk")
    return chunks


def padded_size(size):
    if size <= 256:
        return 256
    exponent = size.bit_length() - 1
    step = 2 ** (exponent - exponent.bit_length())
    return -(-size // step) * step


def split(stream):
    return [piece for piece, _ in _chunks(stream, CHUNK)]


def pad(stream):
    """Each chunk's count and bytes."""
    pieces = split(stream.ljust(padded_size(len(stream)), b"\0"))
    counts = (min(max(len(stream) - i * CHUNK, 0), CHUNK) for i in range(len(pieces)))
    return [count.to_bytes(4, "big") + piece for count, piece in zip(counts, pieces, strict=True)]


def unpad(pieces):
    """The stream, from each chunk's count and bytes."""
    stream, ended = [], False
    for piece in pieces:
        count, rest = int.from_bytes(piece[:4], "big"), piece[4:]
        require(count <= (0 if ended else len(rest)) and not any(rest[count:]), "wrong padding")
        stream.append(rest[:count])
        ended = count < len(rest)
    return b"".join(stream)


def compress(key, contents):
    marker, stream = F("frame-marker", key)[:8], b""
    for index, start in enumerate(range(0, len(contents), FRAME)):
        frame = zstandard.compress(contents[start : start + FRAME])
        stream += marker + index.to_bytes(8, "big") + len(frame).to_bytes(4, "big") + frame
    return stream


def _expand(frame):
    try:
        require(0 < zstandard.frame_content_size(frame) <= FRAME, "a frame of the wrong size")
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise Refused("not one zstd frame") from error


def decompress(key, stream):
    marker, pieces, at = F("frame-marker", key)[:8], [], 0
    while at < len(stream):
        require(not pieces or len(pieces[-1]) == FRAME, "a short frame is not the last")
        require(stream[at : at + 16] == marker + len(pieces).to_bytes(8, "big"), "a stray frame")
        length = int.from_bytes(stream[at + 16 : at + 20], "big")
        frame = stream[at + 20 : at + 20 + length]
        require(len(frame) == length <= MAX_COMPRESSED, "a frame of the wrong length")
        pieces.append(_expand(frame))
        at += 20 + length
    return b"".join(pieces)
