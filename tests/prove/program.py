"""Programs without branches or memory, over unbounded integers.

Machine code and templates are both translated into these, so one prover serves them all. A value
is the index of the node that computes it. Wrapping round is explicit, as `low`.
"""

from typing import NamedTuple

from prove import UnprovedError


class Node(NamedTuple):
    operation: str
    operands: tuple = ()
    detail: object = None


def checked(limits, x):
    if not limits[0] <= x <= limits[1]:
        raise UnprovedError(f"a lane overflows: {x} is outside {limits}")
    return x


# Each operation, as a function of its node's detail and its operands.
MEANINGS = {
    "constant": lambda value: value,
    "add": lambda _, x, y: x + y,
    "sub": lambda _, x, y: x - y,
    "mul": lambda _, x, y: x * y,
    "and": lambda _, x, y: x & y,
    "or": lambda _, x, y: x | y,
    "xor": lambda _, x, y: x ^ y,
    "shl": lambda bits, x: x << bits,
    "shr": lambda bits, x: x >> bits,
    "low": lambda bits, x, above: x - (above << bits),  # `above` is always shr(x, bits).
    "if": lambda _, condition, x, y: x if condition else y,
    "within": checked,  # The value itself, with the duty to prove that it does not overflow.
}


def is_mask(value):
    return value > 0 and value & (value + 1) == 0


class Builder:
    """Adds nodes to a program. Equal nodes are shared, and constants are folded."""

    def __init__(self):
        self.nodes = []
        self._indices = {}

    def node(self, operation, operands=(), detail=None):
        known = [self.known(operand) for operand in operands]
        if operands and None not in known:
            return self.constant(MEANINGS[operation](detail, *known))
        node = Node(operation, operands, detail)
        index = self._indices.setdefault(node, len(self.nodes))
        if index == len(self.nodes):
            self.nodes.append(node)
        return index

    def known(self, x):
        """The value of a constant, or None."""
        node = self.nodes[x]
        return node.detail if node.operation == "constant" else None

    def constant(self, value):
        return self.node("constant", detail=value)

    def input(self, name):
        return self.node("input", detail=name)

    def add(self, x, y):
        if self.known(x) == 0:
            return y
        return x if self.known(y) == 0 else self.node("add", (x, y))

    def sub(self, x, y):
        if x == y:
            return self.constant(0)
        return x if self.known(y) == 0 else self.node("sub", (x, y))

    def mul(self, x, y):
        return self.node("mul", (x, y))

    def bit_and(self, x, y):
        for value, mask in ((x, self.known(y)), (y, self.known(x))):
            if mask is not None and is_mask(mask):
                return self.low(value, mask.bit_length())
        return x if x == y else self.node("and", (x, y))

    def bit_or(self, x, y):
        return y if self.known(x) == 0 else self.node("or", (x, y))

    def bit_xor(self, x, y):
        return x if self.known(y) == 0 else self.node("xor", (x, y))

    def shl(self, x, bits):
        return self.node("shl", (x,), bits) if bits else x

    def shr(self, x, bits):
        return self.node("shr", (x,), bits) if bits else x

    def low(self, x, bits):
        return self.node("low", (x, self.shr(x, bits)), bits)

    def signed_low(self, x, bits):
        half = self.constant(1 << bits - 1)
        return self.sub(self.low(self.add(x, half), bits), half)

    def choose(self, condition, unless_zero, if_zero):
        return self.node("if", (condition, unless_zero, if_zero))

    def within(self, x, least, most):
        return self.node("within", (x,), (least, most))

    def extract(self, outputs):
        """The program of just these values, in an order that depends on nothing else."""
        placed, nodes = {}, []
        pending = list(reversed(outputs))
        while pending:
            index = pending[-1]
            operation, operands, detail = self.nodes[index]
            missing = [operand for operand in operands if operand not in placed]
            if missing:
                pending += reversed(missing)
            elif pending.pop() not in placed:
                placed[index] = len(nodes)
                nodes.append(Node(operation, tuple(placed[each] for each in operands), detail))
        return Program(tuple(nodes), tuple(placed[output] for output in outputs))


class Program(NamedTuple):
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]

    def values(self, inputs):
        """Runs the program, and returns the value of every node."""
        values = []
        for operation, operands, detail in self.nodes:
            if operation == "input":
                values.append(inputs[detail])
            else:
                values.append(MEANINGS[operation](detail, *(values[each] for each in operands)))
        return values

    def run(self, inputs):
        values = self.values(inputs)
        return [values[output] for output in self.outputs]
