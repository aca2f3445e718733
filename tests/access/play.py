"""What all histories share: dice, a log, and a user who is interrupted and follows hints."""

import contextlib
import os
import random
import signal
import subprocess
from pathlib import Path

from cli.harness import PROGRAM, cpabe, elsewhere, environment

WIDER, DROP, READMIT = "--allow-wider", "--allow-drop", "--allow-readmit"
BEHIND, DIFFER = "bring the plaintext up to date", "compare them"
COPY_GONE, LEFT_BEHIND, AGAIN = "remove this plaintext", "at the new place", "run this again"
HINTS = [WIDER, DROP, READMIT, BEHIND, DIFFER, LEFT_BEHIND, AGAIN]

# About as many as a command takes that writes one file and remembers something new.
MOST_STEPS = 16


class NotNow(Exception):
    """The step cannot be taken at this point of the history."""


def bytes_of(path):
    return Path(path).read_bytes() if os.path.exists(path) else None


def hints_in(message):
    hints = message.partition("hint: ")[2]
    return {COPY_GONE} if COPY_GONE in hints else {hint for hint in HINTS if hint in hints}


def is_writing_unlocked(process, directory):
    """Whether it has looked at its output, and has yet to look again."""
    own = Path("/proc", str(process.pid))
    unnamed = os.path.join(os.path.realpath(directory), "#")
    return any(os.readlink(one).startswith(unnamed) for one in own.glob("fd/*")) and not any(
        "lock:" in one.read_text() for one in own.glob("fdinfo/*")
    )


class Play:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.kills = random.Random(-seed - 1)  # apart, so that they leave the choices as they are
        self.today = 0
        self.checkouts, self.keys, self.files, self.log = [], [], [], []
        self.is_nested = False

    def take_one_of(self, weights):
        while True:
            with contextlib.suppress(NotNow):
                return self.dice.choices(list(weights), weights.values())[0]()

    def maybe(self, option, chance=0.3):
        return [option] if self.dice.random() < chance else []

    def one_of(self, choices):
        if not choices:
            raise NotNow
        return self.dice.choice(choices)

    def let_days_pass(self):
        self.today += self.dice.randint(1, 3)
        self.log.append(f"it is day {self.today}")

    def require(self, condition, complaint):
        assert condition, "\n".join([f"the model disagrees: {complaint}; after", *self.log])

    @staticmethod
    def variables(on):
        return elsewhere(on.name) | on.variables if on else {}

    def record(self, words, on, result):
        where = f"{on.name}: " if on else ""
        self.log.append(f"{where}cpabe {' '.join(words)} -> {result.returncode}")

    def run(self, *arguments, on=None, logged=True, **faults):
        words, place = list(map(str, arguments)), on.directory if on else "."
        faults["days"] = self.today
        result = cpabe(*words, faults=faults, env=self.variables(on), cwd=place, expect=None)
        if logged:
            self.record(words, on, result)
        return result

    def run_or_kill(self, *arguments, on, most_steps):
        if self.is_nested or self.kills.random() < 0.6:
            return self.run(*arguments, on=on)
        step, after = self.kills.randint(1, most_steps), self.kills.randint(0, 1)
        return self.run(*arguments, on=on, kill_at=step, after=after)

    def succeed(self, *arguments, **options):
        result = self.run(*arguments, **options)
        self.require(result.returncode == 0, f"this failed: {result.message}")

    @contextlib.contextmanager
    def started(self, words, on, **faults):
        """It runs beside the block, and has its `returncode` and `message` afterwards."""
        with subprocess.Popen(
            [PROGRAM, *words],
            env=environment({"days": self.today, **faults}, **self.variables(on)),
            cwd=on.directory,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                yield process
            finally:
                process.send_signal(signal.SIGCONT)
                process.message = process.communicate()[1].decode()
        self.record(words, on, process)

    @contextlib.contextmanager
    def nested(self):
        """Inside another step, nothing is interrupted and the user does not give up."""
        was_nested, self.is_nested = self.is_nested, True
        yield
        self.is_nested = was_nested

    def attempt(self, command, on, output, meanwhile):
        """It may be killed or overtaken. Returns its result, and whether it wrote the output."""
        before = bytes_of(output)
        luck = self.dice.random() if meanwhile and not self.is_nested else 1
        if luck < 0.2:
            step, after = self.dice.randint(1, MOST_STEPS), self.dice.randint(0, 1)
            result = self.run(*command, on=on, kill_at=step, after=after)
        elif luck < 0.5:
            pause = {"kill_at": self.dice.randint(2, 4), "signal": int(signal.SIGSTOP)}
            with self.started(command, on, **pause) as result:
                event = os.waitid(os.P_PID, result.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if event.si_code == os.CLD_STOPPED and is_writing_unlocked(result, on.directory):
                    self.log.append(f"{on.name}: cpabe {' '.join(command)} pauses")
                    with self.nested(), contextlib.suppress(NotNow):
                        meanwhile()
                    before, result.was_overtaken = bytes_of(output), True
        elif command[0] == "edit":
            result = self.run_or_kill(*command, on=on, most_steps=2 * MOST_STEPS)
        else:
            result = self.run(*command, on=on)
        return result, bytes_of(output) != before

    def insist(self, command, on, output, obstacles, remedies, meanwhile):
        """Runs a command until it succeeds, and does what each refusal says.

        `obstacles` gives the hints of which one must come, and those that may. A hint without a
        remedy names a flag. A remedy returns True if it has left nothing to do. The result is None
        if this command came to nothing, and else its last run, with `wrote`.
        """
        followed = set()
        while True:
            result, wrote = self.attempt(command, on, output, meanwhile)
            meanwhile, was_killed = None, result.returncode == -signal.SIGKILL
            must, may = (hints - set(command) for hints in obstacles())
            if result.returncode == 0 or (was_killed and wrote):
                self.require(not must, f"this was to be refused, for {must}")
                result.wrote = wrote
                return result
            if was_killed:
                continue
            hints = hints_in(result.message)
            may |= must | ({AGAIN} if hasattr(result, "was_overtaken") else set())
            self.require(result.returncode == 1 and hints and hints <= may, result.message)
            self.require(not hints & followed, f"its hint did not help: {result.message}")
            self.require(not wrote, "a refused command changed the file")
            if not self.is_nested and self.dice.random() < 0.2:
                return None
            followed |= hints
            for hint in sorted(hints - {AGAIN}):
                with self.nested():
                    if hint not in remedies:
                        command.append(hint)
                    elif remedies[hint](result):
                        return None
