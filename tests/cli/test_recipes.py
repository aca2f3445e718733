"""The manual's recipes, where their surroundings are less kind than in its examples."""

from cli.harness import cpabe, keygen, write
from cli.manual import examples, run_in_one_shell
from machines import ROOT

RECIPES = [command for command, _ in examples(ROOT / "man" / "cpabe-recipes.7")]


def run(*commands):
    results = run_in_one_shell([RECIPES[0], *commands])
    assert [code for code, _, _ in results] == [0] * len(results), results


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
