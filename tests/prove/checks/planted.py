"""Plants one fault of each kind that the proofs rule out. Each must fail, for its own reason."""

import shutil
from dataclasses import replace

from prove import UnprovedError
from prove.assembly import LOOP, link
from prove.checks import CheckerError
from prove.curves import ROOT, derived
from prove.prover import prove
from prove.templates import BACKENDS, Templates

# The kernel, a line of its source, what is put in front of that, and the reason that must be given.
X86_ADD, ARM_ADD = ("add", "    \\how    \\first"), ("add", "    combine adds, adcs, 0")
X86_LOOP = (LOOP, "    dec     B")
IN_ASSEMBLY = {
    "x86_64": [
        (*X86_ADD, "rdtsc", "does not know this instruction"),
        (*X86_ADD, "mov (A), %r8; add %r8d, %r8d", "not a whole word"),
        (*X86_ADD, "mov (A), %rax; test %rax, %rax; jnz 9f; 9:", "a branch depends on data"),
        (*X86_ADD, "mov (A), %rax; mov (%rax), %rax", "an address depends on data"),
        (*X86_ADD, "mov (A), %rax; mov (A,%rax), %rax", "has an index"),
        (*X86_ADD, "mov SIZE(A), %rax", "is no operand"),
        (*X86_ADD, "mov (OUT), %rax", "is no operand"),
        (*X86_ADD, "mov %rax, SIZE(OUT)", "no word of the result or the frame"),
        (*X86_ADD, "mov %rax, (A)", "no word of the result or the frame"),
        (*X86_ADD, "mov %rax, -136(%rsp)", "no word of the result or the frame"),
        (*X86_ADD, "mov (A), %rbx", "rbx is not restored"),
        (*X86_ADD, "mov (A), %rax; adc %rax, %rax", "an undefined value is used"),
        (*X86_ADD, "mov (A), %rax; mov %rax, 8(OUT)", "may differ from the formula"),  # In place.
        (*X86_LOOP, "dec B", "does not test the count less one"),
        (*X86_LOOP, "mov (OUT), %rax; mov %rax, B", "an address depends on data"),
    ],
    "aarch64": [
        (*ARM_ADD, "udiv x3, x3, x3", "does not know this instruction"),
        (*ARM_ADD, "ldr x3, [A]; cbz x3, 9f; 9:", "does not know this instruction"),
        (*ARM_ADD, "ldr x3, [A]; adds x3, x3, x3, lsl #1", "does not know this form"),
        (*ARM_ADD, "ldr w3, [A]", "not a whole general register"),
        (*ARM_ADD, "ldr x18, [A]", "not a whole general register"),
        (*ARM_ADD, "ldr x3, [A]; ldr x3, [x3]", "an address depends on data"),
        (*ARM_ADD, "ldr x3, [B, #SIZE]", "is no operand"),
        (*ARM_ADD, "str xzr, [OUT, #SIZE]", "no word of the result or the frame"),
        (*ARM_ADD, "ldr x28, [A]", "x28 is not restored"),
        (*ARM_ADD, "ldr x30, [A]", "not code"),
        (*ARM_ADD, "ldr x3, [A]; str x3, [OUT, #8]", "may differ from the formula"),  # In place.
    ],
}

# The backend, the kernel, a file, its text and what replaces it, and the reason.
IN_TEMPLATES = [
    (
        *("avx2", "mul", "src/engine/field/columns.hpp"),
        {"? 29 : 28": "? 31 : 31", "static_assert(3 * count <": "static_assert(0 <"},
        "a lane of 64 bits may overflow",
    ),
    (
        *("avx512-ifma", "mul", "asm/x86_64/lanes_ifma.cpp"),
        {"lane_bits) - 1)) >> lane_bits": "lane_bits) - 2)) >> lane_bits"},  # Wrong once in 2^52.
        "may differ from the formula",
    ),
    (
        *("avx512", "add", "src/engine/field/lane_kernels.hpp"),
        {"store_corrected<subtract>(out + at, sum);": "pass_carries(sum), store(out + at, sum);"},
        "may exceed its bound",
    ),
    (
        *("neon-armv7", "fp2_mul", "neon/digits.cpp"),
        {"return -at(b + n, i);": "return at(b + n, i);"},
        "may differ from the formula",
    ),
]


def expect_failure(kernels, kernel, fault, reason):
    try:
        for call in kernels.calls(kernel):
            for claim in kernels.claims(kernel, call):
                prove(claim)
    except UnprovedError as error:
        if reason not in str(error):
            raise CheckerError(f"{fault} was rejected for another reason: {error}") from None
    else:
        raise CheckerError(f"{fault} was accepted")


def edited(path, changes):
    text = (ROOT / path).read_text()
    for old, new in changes.items():
        if old not in text:
            raise CheckerError(f"{path} no longer has the place for a fault: {old}")
        text = text.replace(old, new, 1)
    return text


def check_planted_in_assembly(assembly):
    """The edited kernels.S is found first, because it lies beside the curve's file."""
    curve, processor = assembly.curve, assembly.processor
    directory = derived(curve) / "planted"
    directory.mkdir(exist_ok=True)
    source = shutil.copy(derived(curve) / f"{curve.name}_kernels.S", directory)
    faults = [
        *IN_ASSEMBLY[processor],
        ("extra", "    .text", ".globl NAME(extra); NAME(extra):", "no statement"),
    ]
    for kernel, line, fault, reason in faults:
        text = edited(f"asm/{processor}/kernels.S", {line: f"{fault}\n{line}"})
        (directory / "kernels.S").write_text(text)
        faulty = replace(assembly, image=link(processor, source, directory / "kernels.elf"))
        if kernel not in faulty.kernels:
            raise CheckerError(f"the kernel {kernel} was overlooked")
        expect_failure(faulty, kernel, fault, reason)
    return f"{len(faults)} planted faults were each rejected for its own reason"


def check_planted_in_templates(curve):
    directory = derived(curve) / "planted-templates"
    for name, kernel, path, changes, reason in IN_TEMPLATES:
        shutil.rmtree(directory, ignore_errors=True)
        copy = directory / path.removeprefix("src/")
        copy.parent.mkdir(parents=True)
        copy.write_text(edited(path, changes))
        backend = next(each for each in BACKENDS if each.name == name)
        expect_failure(Templates(curve, backend, directory), kernel, changes, reason)
    return f"{len(IN_TEMPLATES)} planted faults were each rejected for its own reason"
