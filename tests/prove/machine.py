"""What the two processors share: registers and memory that hold symbolic values.

A word of data is a value of a program. An address is a Pointer, whose offset is a plain number, and
data cannot be turned into one. So if a kernel runs to its end here, then no address and no branch
in it depends on an operand.
"""

from dataclasses import dataclass
from functools import cache

from prove import UnprovedError

WORD_MASK = (1 << 64) - 1
MOST_STEPS = 20_000
LARGEST_FRAME = 4096  # No more than a page, so that a kernel cannot step over the stack's guard.


@dataclass(frozen=True)
class Pointer:
    """An offset from an operand, the stack or the image, or from the public count of squarings."""

    base: str
    offset: int = 0

    def __add__(self, offset):
        return Pointer(self.base, self.offset + offset)


@dataclass(frozen=True)
class Opaque:
    """What the caller left in a register. It can be moved, but not computed with."""

    name: str


RETURN_ADDRESS = Opaque("the return address")


@cache
def decode(decoder, code, address):
    for instruction in decoder.disasm(code, address, 1):
        return instruction
    raise UnprovedError(f"the bytes at {address:#x} are no instruction")


class Machine:
    """A subclass names its registers, and has a method do_x for each instruction x that it knows.

    A register, flag or word of memory that is missing has no defined value, and cannot be used.
    """

    def __init__(self, builder, image):
        self.builder, self.image = builder, image
        self.registers = {name: Opaque(name) for name in self.PRESERVED}
        self.registers[self.STACK] = Pointer("stack")
        self.flags = {}
        self.memory = {}
        self.result_words = 0
        self.next = None
        self.visited = {}  # The instructions that have run, by address.
        self.constants_read = set()

    def enter(self, address, operands, aliasing, result_words):
        """Sets up kernel(out, *operands). Each operand is a list of words."""
        self.next, self.result_words = Pointer("image", address), result_words
        self.registers[self.ARGUMENTS[0]] = Pointer("out")
        for position, words in enumerate(operands):
            start = Pointer("out" if position in aliasing else "abcd"[position])
            self.registers[self.ARGUMENTS[1 + position]] = start
            self.memory.update({start + 8 * i: word for i, word in enumerate(words)})
        self.push_return_address()
        first = self.fetch()
        if f"{first.mnemonic} {first.op_str}".strip() != self.LANDING_PAD:
            raise UnprovedError(f"a kernel must start with {self.LANDING_PAD}")

    def fetch(self):
        if not isinstance(self.next, Pointer) or self.next.base != "image":
            raise UnprovedError("control goes to an address that is not code")
        address = self.next.offset
        return decode(self.DECODER, self.image.code_at(address, self.LONGEST), address)

    def step(self):
        instruction = self.visited[self.next.offset] = self.fetch()
        self.next += instruction.size
        try:
            perform = getattr(self, f"do_{instruction.mnemonic}", None)
            if perform is None:
                raise UnprovedError("the checker does not know this instruction")
            self.perform(perform, instruction)
        except UnprovedError as error:
            text = f"{instruction.mnemonic} {instruction.op_str}"
            raise UnprovedError(f"{error}, at {instruction.address:#x}: {text}") from None

    def run(self, stop_at=None):
        """Runs until the kernel returns, or up to the next instruction with that mnemonic."""
        for _ in range(MOST_STEPS):
            if self.next == RETURN_ADDRESS:
                if stop_at:
                    raise UnprovedError(f"the kernel returns before any {stop_at}")
                return self.check_convention()
            if stop_at and self.fetch().mnemonic == stop_at:
                return None
            self.step()
        raise UnprovedError("the kernel does not return")

    def check_convention(self):
        if self.registers[self.STACK] != Pointer("stack"):
            raise UnprovedError("the stack pointer is not restored")
        for name in self.PRESERVED:
            if self.registers[name] != Opaque(name):
                raise UnprovedError(f"{name} is not restored")

    def result(self):
        return [self.data(self.load(Pointer("out", 8 * i))) for i in range(self.result_words)]

    @staticmethod
    def data(content):
        if not isinstance(content, int):
            raise UnprovedError(f"{content or 'an undefined value'} is used as data")
        return content

    @staticmethod
    def pointer(content):
        if not isinstance(content, Pointer):
            raise UnprovedError("an address depends on data, or is undefined")
        return content

    def flag(self, name):
        return self.data(self.flags.get(name))

    def word(self, number):
        return self.builder.constant(number & WORD_MASK)

    def split(self, total):
        """The lowest word of a number, and the rest."""
        return self.builder.low(total, 64), self.builder.shr(total, 64)

    def funnel(self, high, low, bits):
        """The word that starts at that bit of a pair of words."""
        build = self.builder
        return build.bit_or(build.shr(low, bits), build.low(build.shl(high, 64 - bits), 64))

    def load(self, address):
        if address.base == "image":
            self.constants_read.add(address.offset)
            return self.word(self.image.constant_at(address.offset))
        if address not in self.memory:
            raise UnprovedError(f"{address} is read, but is no operand and was not written")
        return self.memory[address]

    def store(self, address, content):
        in_result = address.base == "out" and 0 <= address.offset < 8 * self.result_words
        in_frame = address.base == "stack" and self.frame_start() <= address.offset < self.FRAME_END
        if address.offset % 8 or not (in_result or in_frame):
            raise UnprovedError(f"{address} is written, but is no word of the result or the frame")
        self.memory[address] = content

    def frame_start(self):
        return self.registers[self.STACK].offset - self.RED_ZONE

    def set_register(self, name, content):
        self.registers[name] = content
        if name != self.STACK:
            return
        top = self.pointer(content)
        if top.base != "stack" or not -LARGEST_FRAME <= top.offset <= 0:
            raise UnprovedError("the stack pointer leaves the frame")
        if top.offset % self.STACK_ALIGNMENT:
            raise UnprovedError("the stack pointer is misaligned")
        # A signal handler may overwrite whatever lies below the frame.
        start = self.frame_start()
        for address in [at for at in self.memory if at.base == "stack" and at.offset < start]:
            del self.memory[address]
