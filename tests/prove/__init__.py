"""Proofs of the field arithmetic for all inputs.

statements.py says what each kernel must compute. assembly.py runs the assembled kernels on the
machines of x86_64.py and aarch64.py, and templates.py runs the C++ ones on the vectors of
symbolic/. Both yield the programs of program.py, which prover.py holds to the statements.
formulas.py shows that the callers keep to the statements too, and checks/ tests all of this.
"""


class UnprovedError(Exception):
    """The code is wrong, or it does something that the checker cannot follow."""
