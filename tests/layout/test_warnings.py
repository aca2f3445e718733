"""A warning stays only where no default could mend its cause. This is all of them, and why."""

import re

from machines import ROOT

STRICTER = "the result is stricter than was asked: "
STAYING = {
    "duplicates_revoked": STRICTER + "keys that share a serial can only be revoked together",
    "look_alike_barred": STRICTER + "only the administrator knows whether a name is misspelled",
    "metadata_lost": STRICTER + "permissions that cannot be kept are taken away",
    "negation_withheld": STRICTER + "the person's other key holds the attribute",
    "revoked_by_hand": STRICTER + "a roster that lags behind a departure must not undo it",
    "signed_while_stale": STRICTER + "a revocation must not wait for a new last day",
    "age_header_large": "age does not show a plugin the file's other recipients",
    "file_after_audit_day": "the earlier version of the file is not at hand",
    "key_not_revocable": "the scheme cannot end the older key of a changed row",
    "ledger_not_kept": "the toolkit allows a master key in a pipe, with no place for a ledger",
    "ledger_unverified": "nothing can show whether an unsigned line is true; it grants nothing",
    "mass_revocation_ahead": "a dry run says that the real one would be refused",
    "not_authenticated": "the old toolkit's files have no authentication",
    "readers_unknown": "the keys of another authority, or of age, are in no ledger here",
    "recipient_long": "it works as an argument, and only the user knows where it will go",
    "revocations_costly": "the revocation must go ahead, and only lifetimes make files small again",
    "signed_for_others": "every rewrapped signed file is; only the reader can tell if it was meant",
    "weak_curve": "the curve was asked for by name",
}
# These only hand on a warning that was held back.
HANDED_ON = r"warn\((placed\()?warning\b"


def test_there_is_no_other_warning():
    found = set()
    for path in [*(ROOT / "src").rglob("*.[ch]pp"), *(ROOT / "cli").rglob("*.[ch]pp")]:
        for call in re.findall(r"[.>](warn\([^;]*)", path.read_text()):
            reasons = re.findall(r"Reason::(\w+)", call)
            assert reasons or re.match(HANDED_ON, call), (path, call)
            found.update(reasons)
    assert found == set(STAYING)
