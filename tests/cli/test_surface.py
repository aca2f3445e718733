"""Every option, exit code and JSON field of each release still stands. Nothing old is built."""

import json
from pathlib import Path

import pytest

from cli.harness import cpabe
from cli.surface.record import kind_of, options_of, run

RELEASES = sorted((Path(__file__).parent / "surface" / "releases").glob("*.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)


def test_the_last_release_is_recorded():
    assert "0.2.0" in [path.stem for path in RELEASES]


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
        assert code_now == code, line
        for path, value in fields.items():
            assert path in fields_now, line
            assert value in (fields_now[path], kind_of(fields_now[path])), (line, path)
