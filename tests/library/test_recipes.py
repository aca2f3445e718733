"""The programs of docs/records.md, as they stand there, with a real broker and a real cluster."""

import contextlib
import getpass
import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cli.harness import cpabe, environment, write
from library.test_python import python_examples
from machines import BUILD, ROOT

PAGE = (ROOT / "docs/records.md").read_text()
SENSOR, SUBSCRIBER, SQLITE, DASK = python_examples("docs/records.md")
DASK_PACKAGES = BUILD / "tools" / "dask"  # ./run test installs them
BROKER = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture(autouse=True)
def acme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.search(r"(?s)```sh\n(.*?)```", PAGE)[1]
    subprocess.run(["sh", "-ec", commands], env=environment(), check=True, capture_output=True)


def python(source, *arguments, name="recipe.py", packages=()):
    path = os.pathsep.join(map(str, [BUILD / "python", *packages]))
    # The system's own packages, such as SciPy, may have been built for another NumPy than these.
    alone = ["-S"] if packages else []
    command = [sys.executable, *alone, write(name, source), *map(str, arguments)]
    return {"args": command, "env": environment(PYTHONPATH=path)}


def output_of(program):
    result = subprocess.run(**program, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def start():
    """Starts a program, which is ended with the test."""
    with contextlib.ExitStack() as stack:

        def started(**program):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            process = stack.enter_context(subprocess.Popen(**program, **pipes))
            stack.callback(process.kill)
            return process

        yield started


def next_line(process):
    assert select.select([process.stdout], [], [], 60)[0], "nothing is printed"
    return process.stdout.readline().decode().strip()


def start_broker(start):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    settings = re.search(r"(?s)```text\n(.*?)```", PAGE)[1]
    settings += f"listener {port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
    broker = start(args=[BROKER, "-c", write("broker.conf", settings + "log_dest none\n")])
    while broker.poll() is None:
        with (
            contextlib.suppress(ConnectionRefusedError),
            socket.create_connection(("127.0.0.1", port)),
        ):
            return port
        time.sleep(0.02)
    raise AssertionError("the broker has ended")


@pytest.mark.skipif(not BROKER, reason="mosquitto is not installed")
def test_sensors_and_subscribers(start):
    from paho.mqtt import publish, subscribe

    def subscriber(name):
        process = start(**python(SUBSCRIBER, port, f"{name}.key", name=f"{name}.py"))
        assert next_line(process) == "listening"
        return process

    def heard(reading, *listeners):
        sensor.stdin.write(reading + b"\n")
        return [next_line(one).removeprefix("readings/boiler ") for one in listeners]

    port = start_broker(start)
    here = {"hostname": "127.0.0.1", "port": port}
    ana, sensor = subscriber("ana"), start(**python(SENSOR, port))
    assert heard(b"71 C", ana) == ["71 C"]
    first_key = subscribe.simple("data-keys/+", **here)
    bo = subscriber("bo")  # later than the data key
    assert heard(b"72 C", ana, bo) == ["72 C", "72 C"]
    cpabe("revoke", "-a", "acme", "bo")
    assert heard(b"73 C", ana, bo) == ["73 C", "is refused: revoked"]

    # A reading that is moved to another topic, and one that comes before its data key.
    spying = f"""from paho.mqtt.client import Client
client = Client()
client.on_connect = lambda *_: client.subscribe("readings/#")
client.on_subscribe = lambda *_: print("listening", flush=True)
client.on_message = lambda _, __, message: print(message.payload.hex(), flush=True)
client.connect("127.0.0.1", {port}), client.loop_forever()"""
    spy = start(**python(spying, name="spy.py"))
    assert next_line(spy) == "listening"
    seen = bytes.fromhex(heard(b"74 C", spy, ana)[0])
    assert (
        len(seen) == 4 + 109 and b"74 C" not in seen and first_key.topic[-32:] != seen[1:17].hex()
    )
    publish.single("readings/freezer", seen, qos=1, **here)
    assert next_line(ana) == "readings/freezer is refused: context"
    data_key = subscribe.simple(f"data-keys/{seen[1:17].hex()}", **here)
    publish.single(data_key.topic, b"", qos=1, retain=True, **here)
    shutil.copy("ana.key", "late.key")
    late = subscriber("late")
    publish.single("readings/boiler", seen, qos=1, **here)
    publish.single(data_key.topic, data_key.payload, qos=1, **here)
    assert next_line(late) == "readings/boiler 74 C"


def test_fields_of_a_table():
    assert output_of(python(SQLITE)).splitlines() == re.findall(r"  # prints (.*)", SQLITE)
    assert b"gout" not in Path("patients.db").read_bytes() + Path("keys.db").read_bytes()


@pytest.mark.skipif(not DASK_PACKAGES.exists(), reason="./run test installs Dask")
def test_a_column_on_a_cluster():
    rows = [
        {"id": id, "ward": 3 + id % 2, "email": f"zo\u00eb{id}@example.org" if id % 7 else None}
        for id in range(6000)
    ]
    write("rows.json", json.dumps(rows))
    around = """import json, os, sys, pyarrow as pa, pyarrow.parquet as pq
if sys.argv[1:]:
    print(json.dumps([pq.read_table(path).to_pylist() for path in sys.argv[1:]], default=len))
else:
    os.mkdir("people")
    table = pa.Table.from_pylist(json.load(open("rows.json")))
    for part in range(3):
        pq.write_table(table.slice(2000 * part, 2000), f"people/{part}.parquet")"""
    output_of(python(around, packages=[DASK_PACKAGES]))
    output_of(python(DASK, packages=[DASK_PACKAGES]))
    tables = json.loads(output_of(python(around, "protected", "ward-3", packages=[DASK_PACKAGES])))
    protected, own_ward = ([(row["id"], row["email"]) for row in table] for table in tables)
    assert protected == [
        (row["id"], row["email"] and len(row["email"].encode()) + 45) for row in rows
    ]
    assert own_ward == [(row["id"], row["email"]) for row in rows if row["ward"] == 3]
    assert 2 <= len(os.listdir("keys")) <= 6
