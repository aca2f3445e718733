"""Every option, exit code and JSON field of each release stands, but for the listed changes.
Nothing old is built."""

import json
from pathlib import Path

import pytest

from cli.harness import cpabe
from cli.surface.record import kind_of, options_of, run

RELEASES = sorted((Path(__file__).parent / "surface" / "releases").glob("*.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)

# The lines whose exit code has changed, by their end. CHANGELOG.md has each upgrade step.
NOW_SAFE = ("-P old.json -p staff -uf plain", "rewrap -k ana.key -P old.json file.cpabe")
NOW_NEED_ALLOW_WIDER = (
    "-P old.json -p 'staff or guest' -f plain",
    "-p 'staff or x' --from 'staff or guest' plain.cpabe",
    "-p 'staff or x or y' --rekey plain.cpabe",
    "-P firm/public.json -p staff --dry-run --json signed.cpabe",
)
# A new ledger is signed from its first line, which takes version 2.
NEW_VALUES = {("org/ledger.jsonl", "/3/format"): 2}


def test_the_releases_are_recorded():
    assert {"0.2.0", "0.3.0"} <= {path.stem for path in RELEASES}


@each_release
def test_options(release):
    for command, options in json.loads(release.read_text())["options"].items():
        assert set(options) <= set(options_of(command)), command
        program, *words = command.split()
        for option in options:
            for name in option.removesuffix(" [=]").removesuffix(" =").split(", "):
                value = ["1"] if option.endswith(" =") else []
                result = cpabe(*words, name, *value, "--help", program=program, expect=None)
                assert "no option" not in result.message, command


@each_release
def test_exit_codes_and_json(release, tmp_path):
    (tmp_path / "empty").mkdir()
    for line, code, fields in json.loads(release.read_text())["steps"]:
        code_now, fields_now = run(line, tmp_path / "empty")
        if line.endswith(NOW_NEED_ALLOW_WIDER):
            assert code_now == 1, line
            code_now, fields_now = run(f"{line} --allow-wider", tmp_path / "empty")
        assert code_now == (0 if line.endswith(NOW_SAFE) else code), line
        for path, old_value in fields.items():
            value = NEW_VALUES.get((line.split()[-1], path), old_value)
            assert path in fields_now, line
            assert value in (fields_now[path], kind_of(fields_now[path])), (line, path)
