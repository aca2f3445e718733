"""Bech32 of BIP 173, with no limit on the length."""

from second.encoding import require

ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)


def _polymod(values):
    state = 1
    for value in values:
        top, state = state >> 25, (state & 0x1FFFFFF) << 5 ^ value
        for i, term in enumerate(GENERATOR):
            state ^= term * (top >> i & 1)
    return state


def _expanded(prefix):
    codes = prefix.lower().encode()
    return [*(code >> 5 for code in codes), 0, *(code & 31 for code in codes)]


def encode(prefix, data):
    bits = "".join(f"{byte:08b}" for byte in data)
    values = [int(bits[i : i + 5].ljust(5, "0"), 2) for i in range(0, len(bits), 5)]
    checksum = _polymod(_expanded(prefix) + values + [0] * 6) ^ 1
    values += [checksum >> shift & 31 for shift in range(25, -1, -5)]
    return prefix + "1" + "".join(ALPHABET[value] for value in values)


def decode(text, prefix):
    require(text.isascii() and text in (text.lower(), text.upper()), "not Bech32")
    found, _, digits = text.rpartition("1")
    require(found == prefix, "the wrong prefix")
    values = [ALPHABET.find(digit) for digit in digits.lower()]
    require(len(values) >= 6 and -1 not in values, "not Bech32")
    require(_polymod(_expanded(prefix) + values) == 1, "wrong Bech32 checksum")
    bits = "".join(f"{value:05b}" for value in values[:-6])
    whole = len(bits) // 8 * 8
    require(len(bits) - whole < 5 and "1" not in bits[whole:], "wrong Bech32 padding")
    return bytes(int(bits[i : i + 8], 2) for i in range(0, whole, 8))
