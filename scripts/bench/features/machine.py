"""A scratch home, and what each call costs in it."""

import ctypes
import fcntl
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

T = TypeVar("T")
TIME = shutil.which("time") or "time"
READS = 3
# A read that takes longer is not repeated.
PATIENCE = 0.5


class Kind(Enum):
    READ = "read"
    WRITE = "write"
    # Its input grows with the project, as that of a sync does.
    BULK = "bulk"


@dataclass
class Cost:
    kind: Kind
    seconds: float
    cpu: float
    megabytes: float


class Server:
    """A `beakr` that runs until it is stopped."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self.process, self.input, self.output = process, process.stdin, process.stdout
        self.clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(self.clock))

    def cost(self, kind: Kind, call: Callable[[], T]) -> tuple[T, Cost]:
        """What `call` costs this process."""
        own = Path(f"/proc/{self.process.pid}")
        (own / "clear_refs").write_text("5")  # Resets the peak.
        start, cpu = time.perf_counter(), time.clock_gettime(self.clock.value)
        result = call()
        seconds, cpu = time.perf_counter() - start, time.clock_gettime(self.clock.value) - cpu
        peak = re.findall(r"VmHWM:\s*(\d+)", (own / "status").read_text())[0]
        return result, Cost(kind, seconds, cpu, int(peak) / 1e3)


class Machine:
    def __init__(self, beakr: Path, home: Path) -> None:
        self.beakr, self.home, self.folder = beakr, home, home / "work"
        self.folder.mkdir(parents=True)
        self.environment = {
            "HOME": str(home),
            "BEAKR_LOCAL": "1",
            "BEAKR_NO_KEYRING": "1",
            "BEAKR_NO_UPDATE_CHECK": "1",
        }
        self.costs: dict[str, Cost] = {}
        self.failures: list[str] = []
        self.commands: list[list[str]] = []

    def note(self, name: str, expected: str, attempt: Callable[[], tuple[str, Cost]]) -> str:
        """Keeps the cost of a call whose output must match `expected`. For a read that is the median of a few."""
        output, cost = attempt()
        costs = [cost]
        while cost.kind is Kind.READ and cost.seconds < PATIENCE and len(costs) < READS:
            costs.append(attempt()[1])
        return self.keep(name, expected, output, sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2])

    def keep(self, name: str, expected: str, output: str, cost: Cost) -> str:
        if output.startswith("FAILED") or not re.search(expected, output):
            self.failures.append(f"{name} did not give {expected!r}: {output[:400]}")
        else:
            self.costs[name] = cost
        return output

    def attempt(self, kind: Kind, words: list[str], given: str = "", **variables: str) -> tuple[str, Cost]:
        """Runs a whole command. Its output starts with FAILED unless it exits with 0."""
        self.commands.append(words)
        # A child's peak memory starts from its parent's, so the small `time` stands between.
        peak = self.home / "peak"
        command = [TIME, "--quiet", "--format=%M", f"--output={peak}", str(self.beakr), *words]
        # Not pipes, which a detached child would keep open.
        with TemporaryFile("w+") as source, TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
            source.write(given)
            source.seek(0)
            start, environment = time.perf_counter(), self.environment | variables
            child = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdin=source, stdout=output, stderr=errors
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            output.seek(0)
            errors.seek(0)
            cost = Cost(kind, seconds, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1e3)
            return (f"FAILED {errors.read()}" if child.returncode else "") + output.read(), cost

    def run(self, *words: str) -> str:
        """Runs a command that only prepares for others."""
        output, _ = self.attempt(Kind.WRITE, list(words))
        if output.startswith("FAILED"):
            raise SystemExit(f"beakr {' '.join(words)}: {output[:2000]}")
        return output

    def time(
        self, kind: Kind, name: str, words: list[str], expected: str = "", given: str = "", **variables: str
    ) -> str:
        return self.note(name, expected, lambda: self.attempt(kind, words, given, **variables))

    @contextmanager
    def serving(self, *words: str, **variables: str) -> Iterator[Server]:
        self.commands.append(list(words))
        pipe, environment = subprocess.PIPE, self.environment | variables
        command = [str(self.beakr), *words]
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as child:
            try:
                yield Server(child)
            finally:
                child.terminate()

    def settle(self) -> None:
        """Waits for the engine's background process, so that it slows nothing that is timed."""
        time.sleep(0.1)
        with (self.home / ".beakr/local/beakr.chores.lock").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)

    def megabytes(self) -> float:
        return (self.home / ".beakr/local/beakr.db").stat().st_size / 1e6
