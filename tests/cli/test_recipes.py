"""The manual's recipes, where their surroundings are less kind than in its examples."""

import os
import re
import subprocess

import pytest

from cli.harness import cpabe, keygen, write
from cli.manual import examples, run_in_one_shell
from machines import ROOT

RECIPES = [command for command, _ in examples(ROOT / "man" / "cpabe-recipes.7")]


def run(*commands):
    results = run_in_one_shell([RECIPES[0], *commands])
    assert [code for code, _, _ in results] == [0] * len(results), results


@pytest.mark.parametrize("linked", ["a", "z"])
def test_one_file_from_an_archive_may_be_a_hard_link(linked):
    os.link(write("records/one.txt", "contents"), f"records/{linked}")
    start = next(i for i, command in enumerate(RECIPES) if "--index-file" in command)
    end = RECIPES.index("cmp one.txt records/one.txt")
    run("export TAR_OPTIONS=--sort=name", *RECIPES[start : end + 1])


@pytest.fixture
def webdav():
    """Such a store has neither hashes nor times, so rclone can compare only sizes."""
    os.mkdir("served")
    command = ["rclone", "serve", "webdav", "served", "--addr", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield next(filter(None, found))[0]
        finally:
            server.terminate()


def test_an_object_of_the_same_size_is_replaced(webdav):
    store = f"export RCLONE_WEBDAV_URL={webdav} no_proxy=127.0.0.1; store=:webdav:bucket"
    upload, rewrap = (command for command in RECIPES if "rclone moveto" in command)
    for contents in ["old", "new"]:
        write("records/one.txt", contents)
        run(store, upload)
    stored = "served/bucket/records.tar.cpabe"
    run(f"cpabe decrypt -c {stored} | tar xO records/one.txt | grep new")
    keygen("bo", "dept = legal"), cpabe("revoke", "-a", "acme", "bo")
    run(store, rewrap)
    cpabe("decrypt", "-k", "bo.key", "--test", stored, expect=3)
