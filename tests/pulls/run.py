#!/usr/bin/env python3
"""Holds `tilegate check`, with default settings, to pull requests against a real basemap and its style.

usage: run.py BUILDS PLACE.toml

PLACE.toml lies in the folder `pulls` of the test data, and lists each pull request with its right result. The builds
that BUILDS lacks are made by that data's `make-pulls`, which needs osmium and tilemaker. TILEGATE names the binary.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

TILEGATE: str = os.environ.get("TILEGATE", "tilegate")
FLAGS: dict[str, str] = {"Tilegate-Expect": "--expect", "Tilegate-Allow": "--allow"}


def run(command: str, build: Path, root: str, *flags: str) -> subprocess.CompletedProcess[str]:
    files = [build / "tiles.mbtiles", "--map-style", build / "style.json", "--root", root]
    return subprocess.run([TILEGATE, command, *files, *flags], capture_output=True, text=True)


def fault_of(pull: dict, build: Path, root: str) -> str | None:
    """A pull request with no trailer is judged by its impact, and one with trailers by its exit code too."""
    trailers = (trailer.split(": ", 1) for trailer in pull.get("trailers", []))
    flags = [word for name, value in trailers for word in (FLAGS[name], value)]
    report = json.loads(run("check", build, root, *flags, "--format", "json").stdout)
    is_stopped = report["exit_code"] != 0 if flags else report["impact"] == "breaking"
    if report["exit_code"] > 1 or is_stopped != ("names" in pull):
        return f"it exits with {report['exit_code']}, and its impact is {report.get('impact')}"
    text = run("check", build, root, *flags).stdout
    missing = [name for name in pull.get("names", []) if name not in text]
    return f"the report does not name {missing}" if missing else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", type=Path)
    parser.add_argument("place", type=Path)
    args = parser.parse_args()
    tool = Path(os.environ["TILEGATE_TEST_DATA"]).parent / "tools" / "make-pulls"
    subprocess.run([sys.executable, "-B", tool, args.place, args.builds], check=True)
    pulls: dict[str, dict] = tomllib.loads(args.place.read_text())["pull"]
    with tempfile.TemporaryDirectory() as root:
        run("bless", args.builds / "base", root).check_returncode()
        faults = {name: fault for name, pull in pulls.items() if (fault := fault_of(pull, args.builds / name, root))}
    for name, fault in faults.items():
        print(f"WRONG {name}: {fault}")
    print(f"pull requests with the right result: {len(pulls) - len(faults)} of {len(pulls)}")
    sys.exit(bool(faults) or not pulls)


main()
