"""Times every feature through every interface, on a project and on one a tenth of its size. See features.sh."""

import argparse
import tempfile
from pathlib import Path

import commands
import servers
from jobs import JOBS
from machine import Cost, Kind, Machine
from project import Project, documents

SLOW_READ = 0.2
SLOWEST = 12
# Ten times the input may cost this many times as much, which leaves room for noise and for deeper B-trees.
LINEAR = 14
# A call on the same input is listed if the larger project makes it cost this many times as much.
CONSTANT = 4
# Below this, a ratio is mostly noise.
NOTICEABLE = 0.05


def measure(arguments: argparse.Namespace, sources: list[tuple[str, str]], scratch: Path) -> tuple[Machine, list[str]]:
    """Gives the machine with its costs, and what was not covered."""
    machine = Machine(arguments.beakr, scratch / "project")
    project = Project(machine, sources)
    text = sum(Path(source).stat().st_size for source, _ in sources) / 1e6
    project.fill()
    print(
        f"{len(sources):,} files of {text:.1f} MB and {project.cards} cards: a database of {machine.megabytes():.0f} MB",
        flush=True,
    )
    commands.read(project)
    servers.screens(project)
    servers.flows(project, arguments.flows)
    commands.write(project)
    tools = servers.tools(project)
    commands.beside_indexing(project)
    commands.delete(project)
    for job in JOBS:
        own = Machine(arguments.beakr, scratch / job.__name__)
        job(own, len(sources) / 10_000)
        machine.costs |= own.costs
        machine.failures += own.failures
    return machine, commands.not_covered(machine) + [f"MCP {tool}" for tool in tools]


def report(small: dict[str, Cost], large: dict[str, Cost], in_full: bool) -> None:
    names = sorted(large.keys() & small.keys(), key=lambda name: -large[name].seconds)

    def growth(name: str) -> float:
        ratio = large[name].cpu / small[name].cpu if large[name].cpu > NOTICEABLE else 1
        return max(ratio, large[name].megabytes / small[name].megabytes)

    def table(title: str, rows: list[str]) -> None:
        print(f"\n## {title}\n")
        print("| Call | Kind | ms | ms of CPU | MB | Growth |\n" + "|---" * 6 + "|" if rows else "None.")
        for name in rows:
            a, b = small[name], large[name]
            pairs = [(a.seconds * 1e3, b.seconds * 1e3), (a.cpu * 1e3, b.cpu * 1e3), (a.megabytes, b.megabytes)]
            print(
                f"| {name} | {b.kind.value} |",
                " | ".join(f"{x:,.0f}; {y:,.0f}" for x, y in pairs),
                f"| {b.cpu / a.cpu:.1f} |",
            )

    print(f"\n{len(names)} calls. Each pair is of the small project and the large one, and growth is that of CPU time.")
    if in_full:
        table("Every call", names)
    of_kind = {kind: [name for name in names if large[name].kind is kind] for kind in Kind}
    for kind, own in of_kind.items():
        table(f"The slowest: {kind.value}", own[:SLOWEST])
    table(f"Reads of over {SLOW_READ * 1e3:.0f} ms", [it for it in of_kind[Kind.READ] if large[it].seconds > SLOW_READ])
    table("Time or memory grows faster than the project", [it for it in names if growth(it) > LINEAR])
    fixed = of_kind[Kind.READ] + of_kind[Kind.WRITE]
    table("The same call costs more in a larger project", [it for it in fixed if CONSTANT < growth(it) <= LINEAR])


def main() -> None:
    parser = argparse.ArgumentParser(prog="features.sh")
    parser.add_argument("beakr", type=Path)
    parser.add_argument("flows", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--files", type=int, default=10_000, help="how many the larger project has; at least 5,000")
    parser.add_argument("--all", action="store_true", help="print every call")
    arguments = parser.parse_intermixed_args()
    sources = documents(arguments.folders, arguments.files)
    with tempfile.TemporaryDirectory() as scratch:
        small, _ = measure(arguments, sources[::10], Path(scratch, "small"))
        large, left_out = measure(arguments, sources, Path(scratch, "large"))
    report(small.costs, large.costs, arguments.all)
    print("\n## Not covered\n\n" + ", ".join(left_out))
    if failures := small.failures + large.failures:
        raise SystemExit("\n".join(["", "These calls failed, and are in no table:", *failures]))


if __name__ == "__main__":
    main()
