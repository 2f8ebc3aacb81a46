#!/usr/bin/env python3
"""Plays pull requests against a real basemap and its style, and judges each with `tilegate ci` and default settings.

usage: run.py BUILDS LIST.toml...

A list gives each pull request with its right result. One is in the folder `pulls` of the test data, and one is beside
this script. The builds that BUILDS lacks are made by the test data's `make-pulls`, which needs osmium and tilemaker.
TILEGATE names the binary, and TILEGATE_TEST_DATA the test data.

Each pull request is judged before and after its baseline is rotated, and the two results must agree. A harmful one must
then pass with the trailers that its report prints.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

TILEGATE: str = os.environ.get("TILEGATE", "tilegate")
MAX_SUMMARY_LINES: int = 40
ENVIRONMENT: dict[str, str] = os.environ | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")},
}


def run(repository: Path, *command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=repository, env=ENVIRONMENT, capture_output=True, text=True, check=check)


def take_build(repository: Path, build: Path) -> None:
    for name in ("tiles.mbtiles", "style.json"):
        shutil.copy(build / name, repository / name)


def commit(repository: Path, title: str, trailers: list[str]) -> None:
    run(repository, "git", "add", "-A")
    run(repository, "git", "commit", "--allow-empty", "-m", title, *(f"--trailer={trailer}" for trailer in trailers))


def start(repository: Path, builds: Path) -> None:
    """Sets the repository up as the guide says."""
    run(repository, "git", "init", "-b", "main")
    (repository / ".gitignore").write_text("*.mbtiles\n")
    take_build(repository, builds / "base")
    run(repository, TILEGATE, "init", "tiles.mbtiles", "--input", builds / "data.osm.pbf", "--map-style", "style.json")
    run(repository, TILEGATE, "bless")
    commit(repository, "Bless the tiles", [])


def judge(repository: Path) -> subprocess.CompletedProcess[str]:
    return run(repository, TILEGATE, "ci", "--base", "main", check=False)


def fault_of(repository: Path, name: str, pull: dict, build: Path) -> str | None:
    run(repository, "git", "checkout", "-b", name, "main")
    take_build(repository, build)
    commit(repository, name, pull.get("trailers", []))
    unrotated = judge(repository)
    run(repository, TILEGATE, "bless", "--rotate", "--gc", "--dataset", "tiles")
    commit(repository, "Rotate", [])
    rotated = judge(repository)
    if "names" not in pull:
        if rotated.returncode != 0 or unrotated.stdout.split(":")[0] not in ("pass", "mismatch", "stale"):
            return f"it is stopped:\n{unrotated.stdout}{rotated.stdout}{rotated.stderr}"
        is_short = len(rotated.stdout.splitlines()) <= MAX_SUMMARY_LINES
        return None if is_short else f"its summary does not fit on a screen:\n{rotated.stdout}"
    for result in (unrotated, rotated):
        if result.returncode != 1 or not result.stdout.startswith("fail:"):
            return f"it is not stopped:\n{result.stdout}{result.stderr}"
        if missing := [word for word in pull["names"] if word not in result.stdout]:
            return f"the report does not name {missing}:\n{result.stdout}"
    run(repository, "sh", "-c", rotated.stdout.splitlines()[-1])
    declared = judge(repository)
    return None if declared.returncode == 0 else f"the printed trailers do not accept it:\n{declared.stdout}"


def play(listing: Path, builds: Path) -> bool:
    data = Path(os.environ["TILEGATE_TEST_DATA"])
    tool = data.parent / "tools" / "make-pulls"
    subprocess.run([sys.executable, "-B", tool, listing, builds, data / "weeks" / "andorra.osh.pbf"], check=True)
    pulls: dict[str, dict] = tomllib.loads(listing.read_text())["pull"]
    faults: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        start(Path(folder), builds)
        for name, pull in pulls.items():
            if fault := fault_of(Path(folder), name, pull, builds / name):
                faults[name] = fault
    for name, fault in faults.items():
        print(f"WRONG {name}: {fault}")
    print(f"{listing.name}: pull requests with the right result: {len(pulls) - len(faults)} of {len(pulls)}")
    return bool(pulls) and not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", type=Path)
    parser.add_argument("listings", type=Path, nargs="+")
    args = parser.parse_args()
    results = [play(listing, args.builds.resolve() / listing.stem) for listing in args.listings]
    sys.exit(not all(results))


main()
