"""Damages kernels at random. Each mutant must be rejected, or else be as right as the original.

A mutant that is accepted has either the original's very program, or another that is proved to meet
the same statement, as when a carry that is always zero is dropped. So that the checker does not
vouch for itself, every accepted mutant is also run on awkward inputs.
"""

from collections import Counter
from dataclasses import replace

from prove import UnprovedError
from prove.assembly import LOOP
from prove.checks import CheckerError
from prove.checks.emulator import Emulator, packed
from prove.checks.samples import awkward_number, digits_by_name, holds_at, is_right
from prove.program import Builder
from prove.prover import prove

BYTE_MUTANTS, PROGRAM_MUTANTS = 500, 40
RUNS = 50


def check_in_emulator(assembly, kernel, claims_by_call, random):
    emulator = Emulator(assembly)
    for call, claims in claims_by_call.items():
        size = call.statement.result.count
        for _ in range(RUNS):
            numbers = [awkward_number(random, each) for each in call.inputs]
            count = random.randint(1, 4)
            words = emulator.call(kernel, call, digits_by_name(call.inputs, numbers), count)
            if kernel == LOOP:
                p, radix = assembly.curve.p, 1 << 64 * size
                power = pow(numbers[0] * pow(radix, -1, p), 1 << count, p) * radix % p
                right = words == call.statement.result.digits_of(power)
            else:
                parts = enumerate(claims)
                right = all(is_right(c, numbers, words[i * size :][:size]) for i, c in parts)
            if not right:
                raise CheckerError(f"{kernel} was proved, but is wrong for {call} and {numbers}")


# Each of these returns an address and the bytes to put there, or None if it does not apply.


def deletion(assembly, machine, chosen, random):
    return chosen.address, machine.NOTHING * (chosen.size // len(machine.NOTHING))


def flipped_bit(assembly, machine, chosen, random):
    code = int.from_bytes(chosen.bytes, "little") ^ 1 << random.randrange(8 * chosen.size)
    return chosen.address, code.to_bytes(chosen.size, "little")


def exchange(assembly, machine, chosen, random):
    following = machine.visited.get(chosen.address + chosen.size)
    return following and (chosen.address, bytes(following.bytes + chosen.bytes))


def other_instruction(assembly, machine, chosen, random):
    """Keeps the operands, as in add for adc. This is how a carry is lost."""
    candidates = []
    for at in range(min(chosen.size, 4)):
        for byte in range(256):
            code = bytes([*chosen.bytes[:at], byte, *chosen.bytes[at + 1 :]])
            for _, size, mnemonic, operands in machine.DECODER.disasm_lite(code, chosen.address, 1):
                is_alike = (size, operands) == (chosen.size, chosen.op_str)
                if is_alike and mnemonic != chosen.mnemonic and hasattr(machine, f"do_{mnemonic}"):
                    candidates.append((chosen.address, code))
    return candidates and random.choice(candidates)


def wrong_constant(assembly, machine, chosen, random):
    if not machine.constants_read:
        return None
    address = random.choice(sorted(machine.constants_read))
    return address, packed([assembly.image.constant_at(address) ^ 1 << random.randrange(64)])


MUTATIONS = [deletion, flipped_bit, exchange, other_instruction, wrong_constant]


def proved_claims(assembly, kernel, calls):
    claims_by_call = {}
    for call in calls:
        claims_by_call[call] = assembly.claims(kernel, call)
        for claim in claims_by_call[call]:
            prove(claim)
    return claims_by_call


def summary(verdicts):
    if verdicts["rejected"] <= verdicts.total() // 2:
        raise CheckerError(f"most mutants were accepted: {verdicts}")
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return f"{verdicts.total()} mutants: {counts}"


def check_byte_mutants(assembly, random):
    originals, verdicts = {}, Counter()
    for kernel in assembly.kernels:
        claims = proved_claims(assembly, kernel, assembly.calls(kernel))
        check_in_emulator(assembly, kernel, claims, random)
        originals[kernel] = assembly.trace(kernel, next(iter(claims)))[0], claims
    while verdicts.total() < BYTE_MUTANTS:
        kernel = random.choice(sorted(originals))
        machine, original = originals[kernel]
        chosen = random.choice(list(machine.visited.values()))
        patch = MUTATIONS[verdicts.total() % len(MUTATIONS)](assembly, machine, chosen, random)
        if not patch:
            continue
        mutant = replace(assembly, image=assembly.image.patched(*patch))
        try:
            claims = proved_claims(mutant, kernel, original)
        except UnprovedError:
            verdicts["rejected"] += 1
            continue
        check_in_emulator(mutant, kernel, claims, random)
        verdicts["with the same program" if claims == original else "proved equivalent"] += 1
    return summary(verdicts)


def mutated(claim, random):
    """The claim with one node of its program changed."""
    nodes = claim.program.nodes
    changeable = ("constant", "add", "sub", "mul", "or", "and", "shl", "shr", "low", "if")
    target = random.choice([i for i, node in enumerate(nodes) if node.operation in changeable])
    builder, values = Builder(), []
    for index, (operation, operands, detail) in enumerate(nodes):
        operands = [values[each] for each in operands]
        if index == target and operation == "constant":
            detail ^= 1 << random.randrange(max(1, detail.bit_length()))
        elif index == target and detail is not None:
            detail = max(1, detail + random.choice([-1, 1]))
        elif index == target and operation == "if":
            operands[1:] = operands[:0:-1]
        elif index == target:
            values.append(random.choice(operands))
            continue
        if operation == "low":
            values.append(builder.low(operands[0], detail))
        else:
            values.append(builder.node(operation, tuple(operands), detail))
    return claim._replace(program=builder.extract([values[each] for each in claim.program.outputs]))


def judge_program_mutants(claims, count, random, inputs_for):
    verdicts = Counter()
    while verdicts.total() < count:
        original = random.choice(claims)
        try:
            claim = mutated(original, random)
            if claim == original:
                continue
            prove(claim)
        except UnprovedError:
            verdicts["rejected"] += 1
            continue
        for numbers in inputs_for(claim):
            if not holds_at(claim, numbers):
                raise CheckerError(f"a mutant was proved, but is wrong for {numbers}")
        verdicts["proved equivalent"] += 1
    return summary(verdicts)


def check_template_mutants(templates, random):
    def awkward_inputs(claim):
        return ([awkward_number(random, each) for each in claim.inputs] for _ in range(RUNS // 5))

    kernels = ["add", "sub", "half", "mul", "square", "fp2_times_xi", "fp2_square"]
    claims = [
        claim for each in kernels for claim in templates.claims(each, templates.calls(each)[0])
    ]
    for claim in claims:
        if not all(holds_at(claim, numbers) for numbers in awkward_inputs(claim)):
            raise CheckerError("a template was proved, but its program gives a wrong result")
    return judge_program_mutants(claims, PROGRAM_MUTANTS, random, awkward_inputs)
