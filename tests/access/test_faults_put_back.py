"""The histories notice faults in access when they are put in."""

import os
import shutil
import subprocess
import sys

import pytest

from machines import EXHAUSTIVE, ROOT

HISTORIES = ["tests/access/test_tree_histories.py", "tests/access/test_histories.py"]

# For each fault: a file, a piece of it, and what takes that piece's place.
FAULTS = {
    "an old public key beside a new one lets revoked keys in": (
        "src/core/recipients.cpp",
        "tighten_by_memory(once, known, earlier.key_, earlier.name_);",
        "",
    ),
    "an update lets expired keys in": (
        "src/core/replacement.cpp",
        "if (!change.readmits()) return {};",
        "if (change.unrevoked.empty()) return {};",
    ),
    "a later revision is trusted to hold every revocation": (
        "src/format/stanza/access_change.cpp",
        "  const bool is_older =",
        """if (stanzas.latest_revision_after > stanzas.latest_revision_before) revoked = {};
        const bool is_older =""",
    ),
    "a public key from a copy restores a serial": (
        "src/authority/directory.cpp",
        "  state.tighten_by(recorded);",
        "  state.expiry = state.expiry || recorded.expiry;",
    ),
    "merged checkouts lose expiry": (
        "src/authority/directory.cpp",
        "  state.tighten_by(recorded);",
        "  state.revoked.insert(recorded.revoked);",
    ),
    "retirement overlooks renewals": (
        "src/authority/ledger.cpp",
        "std::max(key.expires, assumed_renewed_until_);",
        "std::min(key.expires, key.issued + longest_lifetime_);",
    ),
    "a ledger that is behind goes on signing": (
        "src/authority/authority.cpp",
        "if (lag_ && !opening.adopting) throw Error(*lag_);",
        "",
    ),
    "an unsigned entry is renewed": (
        "src/authority/renewal/plan.cpp",
        "if (!key.is_signed) return Obstacle::unsigned_entry;",
        "if (!key.is_signed) return std::nullopt;",
    ),
    "a policy is widened silently": (
        "src/core/replacement.cpp",
        "if (both.change.maybe_wider.empty()) return {};",
        "if (both.change.maybe_wider.size() < 2) return {};",
    ),
    "a machine forgets the public keys that it has used": (
        "src/core/memory.cpp",
        "if (*now == before || context.memory == nullptr)",
        "if (!created || context.memory == nullptr)",
    ),
    "the second look is skipped": (
        "src/files/output.cpp",
        "if (!is_unchanged(std::exchange(seen_, now), now) && !judge()) throw Stays();",
        "seen_ = now;",
    ),
    "the index guesses that the plaintext is the newer": (
        "src/files/sync_index.cpp",
        "return last ? Changed::both : Changed::unknown;",
        "return Changed::plaintext;",
    ),
    "an edit that keeps the size and an old date is overlooked": (
        "src/files/sync_index.cpp",
        "const bool is_unchanged = last && last->state == now.state;",
        "const bool is_unchanged = last && last->file == now.file;",
    ),
    "a new file takes a removed one's place": (
        "src/files/sync_index.cpp",
        "if (last && last->has_ended && last->file != now.file) return Changed::unknown;",
        "if (last && last->has_ended) return Changed::plaintext;",
    ),
    "a wider copy stays behind a moved plaintext": (
        "src/files/sync_index.cpp",
        "return is_left_open ? next : std::nullopt;",
        "return is_left_open && !before ? next : std::nullopt;",
    ),
    "a renamed clone loses its index": (
        "src/files/pair_log.cpp",
        "return short_name(birth.time == 0",
        "return short_name(birth.inode != 0",
    ),
}


def histories(copy):
    def quietly(*command):
        subprocess.run(command, cwd=copy, check=True, stdout=subprocess.DEVNULL)

    quietly("cmake", "--preset", "quick", f"-DPython3_EXECUTABLE={sys.executable}")
    quietly("cmake", "--build", "build-quick", "--target", "cpabe", "faults")
    ours = {name: value for name, value in os.environ.items() if not name.startswith("CPABE_")}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "--tb=line", *HISTORIES],
        cwd=copy,
        env=ours | {"CPABE_BUILD": str(copy / "build-quick")},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    place = tmp_path_factory.mktemp("faulty") / "cpabe"
    return shutil.copytree(ROOT, place, ignore=shutil.ignore_patterns("build", "build-*", ".git"))


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_still_has_its_place(fault):
    name, sound, _ = FAULTS[fault]
    assert (ROOT / name).read_text().count(sound) == 1


@pytest.mark.skipif(not EXHAUSTIVE, reason="slow; ./run test-all runs it")
@pytest.mark.parametrize("fault", FAULTS)
def test_the_everyday_histories_notice(fault, copy):
    name, sound, faulty = FAULTS[fault]
    original = (ROOT / name).read_text()
    try:
        (copy / name).write_text(original.replace(sound, faulty))
        assert "the model disagrees" in histories(copy).stdout
    finally:
        (copy / name).write_text(original)
