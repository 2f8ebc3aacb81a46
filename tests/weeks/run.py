#!/usr/bin/env python3
"""Tests `tilegate drift`, with default settings, and a drafted schema on real weeks of OpenStreetMap.

docs/reference/drift.md gives its figures.

usage: run.py [--few] [--verbose] BUILDS PLACE.toml...

Each PLACE.toml lies beside its history, in the folder `weeks` of the test data, and labels the weeks. The builds that
BUILDS lacks are made by that data's `make-weeks`, which needs osmium and tilemaker. TILEGATE names the binary.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

TILEGATE: str = os.environ.get("TILEGATE", "tilegate")
# A finding names an accident if its rule, layer and text hold all of these words. Model-labelled.
NAMING_WORDS: dict[str, list[str]] = {
    "andorra-2016-05-16": ["beach"],
    "maldives-2016-09-26": ["label", "Maldives"],
    "maldives-2017-03-06": ["region: water", "area where there was none"],
    "maldives-2017-03-13": ["label", "Maldivoj"],
    "andorra-capital-renamed": ["Andorra la Vella", "Vandalville"],
    "andorra-capital-renamed-in-russian": ["Andorra la Vella", "name:ru"],
    "andorra-capital-moved": ["Andorra la Vella", "moved"],
    "andorra-capital-deleted": ["Andorra la Vella", "is gone"],
    "andorra-capital-demoted": ["Andorra la Vella"],
    "andorra-country-deleted": ['"Andorra"', "is gone"],
    "andorra-area-lost": ["landcover", "less area"],
    "andorra-skyscraper": ["number", "render_height"],
    "andorra-heights-in-feet": ["number", "render_height"],
    "andorra-main-road-to-footway": ["value-share", "class"],
    "andorra-vandal-roads": ["spike"],
    "andorra-dragged-nodes": ["spike"],
    "andorra-mojibake": ["names"],
    "andorra-languages-dropped": ["name:"],
    "andorra-half-the-names": ["name"],
    "andorra-border-gap": ["boundary", "less length"],
}
FEW: set[str] = {"andorra-2016-05-16", "andorra-capital-renamed", "andorra-2017-02-13", "maldives-2017-03-13"}
MAX_FALSE_ALARM_SHARE: float = 2 / 94
MAX_PLANTED_MISSED: int = 1


@dataclass
class Trial:
    kind: str  # ordinary, either, real or planted
    old: str
    new: str


def trials_of(description: Path) -> list[Trial]:
    place = tomllib.loads(description.read_text())
    days: list[date] = [place["first"] + timedelta(weeks=week) for week in range(53)]
    kinds: dict[str, str] = dict.fromkeys(place.get("accidents", {}), "real") | dict.fromkeys(place.get("either", {}), "either")
    name = description.stem
    weeks = [Trial(kinds.get(str(new), "ordinary"), f"{name}-{old}", f"{name}-{new}") for old, new in pairwise(days)]
    return weeks + [Trial("planted", f"{name}-{days[-2]}", f"{name}-{each}") for each in place.get("planted", [])]


def build(description: Path, builds: Path, wanted: list[Trial]) -> None:
    """`make-weeks` skips the builds that exist, so those that are not wanted stand there empty meanwhile."""
    names = lambda trials: {builds / f"{name}.mbtiles" for trial in trials for name in (trial.old, trial.new)}
    placeholders = [path for path in names(trials_of(description)) - names(wanted) if not path.exists()]
    builds.mkdir(parents=True, exist_ok=True)
    try:
        for path in placeholders:
            path.touch()
        tool = Path(os.environ["TILEGATE_TEST_DATA"]).parent / "tools" / "make-weeks"
        subprocess.run([sys.executable, "-B", tool, description, builds], check=True)
    finally:
        for path in placeholders:
            path.unlink()


def findings_of(trial: Trial, builds: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as root:
        run = lambda command, name: subprocess.run(
            [TILEGATE, command, builds / f"{name}.mbtiles", "--root", root, "--dataset", "d", "--format", "json"],
            capture_output=True,
            text=True,
        )
        run("bless", trial.old).check_returncode()
        report = json.loads(run("drift", trial.new).stdout)
    return [f"{each['rule']}: {each['layer']} {each['zooms']}: {each['text']}" for each in report["findings"]]


def schema_breaches(first: str, later: list[str], builds: Path) -> list[str]:
    """The later weeks that fail a schema which was drafted from the first."""
    with tempfile.TemporaryDirectory() as root:
        schema = Path(root) / "schema.toml"
        schema.write_bytes(subprocess.check_output([TILEGATE, "inspect", builds / f"{first}.mbtiles", "--draft-schema"]))
        breaches: list[str] = []
        for week in later:
            command = [TILEGATE, "verify", builds / f"{week}.mbtiles", "--root", root, "--schema", schema, "--format", "json"]
            if json.loads(subprocess.run(command, capture_output=True).stdout)["counts"]["schema"] > 0:
                breaches.append(week)
    return breaches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", type=Path)
    parser.add_argument("places", type=Path, nargs="+")
    parser.add_argument("--few", action="store_true", help="only four of the trials")
    parser.add_argument("--verbose", action="store_true", help="print the findings of every week that fails")
    args = parser.parse_args()
    tried: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for description in args.places:
        trials = [trial for trial in trials_of(description) if trial.new in FEW or not args.few]
        build(description, args.builds, trials)
        weeks = [trial for trial in trials if trial.kind != "planted"]
        breaches = schema_breaches(weeks[0].old, [trial.new for trial in weeks], args.builds)
        tried["draft"] += len(weeks)
        wrong["draft"] += len(breaches)
        for week in breaches:
            print(f"WRONG {week} fails the schema that was drafted from {weeks[0].old}")
        for trial in trials:
            findings = findings_of(trial, args.builds)
            is_named = any(all(word in finding for word in NAMING_WORDS.get(trial.new, [])) for finding in findings)
            is_wrong = {"ordinary": bool(findings), "either": False}.get(trial.kind, not is_named)
            tried[trial.kind] += 1
            wrong[trial.kind] += is_wrong
            if is_wrong or findings and args.verbose:
                print(f"{'WRONG ' * is_wrong}{trial.kind} {trial.new}: {len(findings)} findings", *findings[:6], sep="\n    ")
    print(f"ordinary weeks that fail: {wrong['ordinary']} of {tried['ordinary']}")
    print(f"weeks that fail a drafted schema: {wrong['draft']} of {tried['draft']}")
    for kind in ("real", "planted"):
        print(f"{kind} accidents named: {tried[kind] - wrong[kind]} of {tried[kind]}")
    may_miss = 0 if args.few else MAX_PLANTED_MISSED
    has_false_alarms = wrong["ordinary"] > MAX_FALSE_ALARM_SHARE * tried["ordinary"] or wrong["draft"] > 0
    sys.exit(not tried or has_false_alarms or wrong["real"] > 0 or wrong["planted"] > may_miss)


main()
