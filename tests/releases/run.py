#!/usr/bin/env python3
"""Measures `tilegate drift`, with default settings, on the real releases of datasets.

Each release is compared with the one before it, once for each producer of tiles. DATASET.toml labels the releases:

- A release under [accidents] is a real accident. It is stopped if it has any finding.
- A release under [either] is not counted.
- Every other release is ordinary, and must pass.
- An accident under [planted] damages the last release. It is caught if it has a finding that the clean release lacks.

The builds that BUILDS lacks are made by `make-releases`, which needs pip, tippecanoe and ogr2ogr. lines.toml also needs
osmium. TILEGATE names the binary. TILEGATE_TEST_DATA names the test data, whose sibling folder `tools` has that tool.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum, auto
from fractions import Fraction
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True  # The next import would otherwise leave a cache folder in the repository.
import lines

Table = dict[str, Any]

TILEGATE: str = os.environ.get("TILEGATE", "tilegate")
JOBS_AT_A_TIME: int = 2
FINDINGS_SHOWN: int = 6
# Two findings are the same finding if they agree in these fields.
IDENTIFYING_FIELDS: list[str] = ["rule", "layer", "key", "value", "kind", "region"]

# With --few, every dataset keeps its last releases and the accident `datum`. The tables list the exceptions.
FEW_RELEASES: int = 2
FEW_PLANTED: dict[str, list[str]] = {"airports": ["datum", "null-island"]}
FEW_PRODUCERS: dict[str, list[str]] = {"airports": ["thinned"]}


class Kind(StrEnum):
    ORDINARY = auto()
    EITHER = auto()
    REAL = auto()
    PLANTED = auto()


MAX_WRONG_SHARE: dict[Kind, Fraction] = {
    Kind.ORDINARY: Fraction(2, 70),
    Kind.PLANTED: 1 - Fraction(34, 36),
    Kind.REAL: 1 - Fraction(5, 8),
}


@dataclass
class Dataset:
    name: str
    settings: Table
    tar: Path = field(compare=False)  # This file has the releases if the kind of the source is `tar`.


@dataclass(frozen=True)
class Trial:
    kind: Kind
    old: Path
    new: Path
    clean: "Trial | None" = None  # For a planted accident, this is the trial of the same release without the accident.


@dataclass
class Outcome:
    findings: list[Table] = field(default_factory=list)
    passed: bool = False
    refusal: str | None = None


@dataclass
class Totals:
    tried: Counter[Kind] = field(default_factory=Counter)
    wrong: Counter[Kind] = field(default_factory=Counter)

    def add(self, kind: Kind, is_wrong: bool) -> None:
        self.tried[kind] += 1
        self.wrong[kind] += is_wrong

    def is_acceptable(self) -> bool:
        return all(self.wrong[kind] <= share * self.tried[kind] for kind, share in MAX_WRONG_SHARE.items())

    def __str__(self) -> str:
        right = self.tried - self.wrong
        return (
            f"{self.wrong[Kind.ORDINARY]} of {self.tried[Kind.ORDINARY]} ordinary releases fail, "
            f"{right[Kind.PLANTED]} of {self.tried[Kind.PLANTED]} planted accidents are caught, "
            f"{right[Kind.REAL]} of {self.tried[Kind.REAL]} real accidents are stopped"
        )


def read_datasets(paths: list[Path]) -> list[Dataset]:
    """A dataset that is given more than once is tried once."""
    datasets: dict[str, Dataset] = {}
    for path in paths:
        dataset = Dataset(path.stem, tomllib.loads(path.read_text(encoding="utf-8")), path.resolve().with_suffix(".tar.xz"))
        if datasets.setdefault(dataset.name, dataset) != dataset:
            sys.exit(f"Two different datasets are named {path.name}, and would share their builds. Rename one of them.")
    return list(datasets.values())


def cut_down(dataset: Dataset) -> Dataset:
    """Returns the part of the dataset that --few tries."""
    settings = dataset.settings
    planted = FEW_PLANTED.get(dataset.name, ["datum"])
    producers = FEW_PRODUCERS.get(dataset.name, settings["producers"])
    part = {
        "versions": settings["versions"][-FEW_RELEASES:],
        "planted": {name: accident for name, accident in settings.get("planted", {}).items() if name in planted},
        "producers": {name: settings["producers"][name] for name in producers},
    }
    return Dataset(dataset.name, settings | part, dataset.tar)


def toml_pairs(table: Table) -> list[str]:
    """The standard library cannot write TOML, but the strings, numbers and lists of a dataset are the same in JSON."""
    pairs = []
    for key, value in table.items():
        if isinstance(value, dict):
            text = "{" + ", ".join(toml_pairs(value)) + "}"
        else:
            text = json.dumps(value, ensure_ascii=False)
        pairs.append(f'"{key}" = {text}')
    return pairs


def build(dataset: Dataset, builds: Path) -> None:
    """Runs `make-releases` on a copy of the settings, because they may be cut down and the source must lie beside them."""
    test_data = Path(os.environ["TILEGATE_TEST_DATA"]).resolve()
    source, tar = dataset.settings["source"], dataset.tar
    builds.mkdir(parents=True, exist_ok=True)
    if "history" in source:
        tar = builds / tar.name
        lines.write_releases(test_data / source["history"], dataset.settings["versions"], source["files"][0], tar)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"{dataset.name}.toml"
        copy.write_text("\n".join(toml_pairs(dataset.settings)), encoding="utf-8")
        copy.with_suffix(".tar.xz").symlink_to(tar)
        if subprocess.run([sys.executable, "-B", test_data.parent / "tools" / "make-releases", copy, builds]).returncode:
            sys.exit(f"The dataset {dataset.name} could not be built.")


def kind_of(version: str, settings: Table) -> Kind:
    if version in settings.get("accidents", {}):
        return Kind.REAL
    if version in settings.get("either", {}):
        return Kind.EITHER
    return Kind.ORDINARY


def trials_of(dataset: Dataset, producer: str, builds: Path) -> list[Trial]:
    settings = dataset.settings
    folder = builds / dataset.name / producer
    extension = "pmtiles" if settings["producers"][producer][0] == "tippecanoe" else "mbtiles"
    archives = [folder / f"{index:02}-{version}.{extension}" for index, version in enumerate(settings["versions"])]
    trials = []
    for old, new, version in zip(archives, archives[1:], settings["versions"][1:]):
        trials.append(Trial(kind_of(version, settings), old, new))
    last = trials[-1]
    for accident in settings.get("planted", {}):
        trials.append(Trial(Kind.PLANTED, last.old, folder / f"planted-{accident}.{extension}", clean=last))
    return trials


def tilegate(command: str, archive: Path, root: str) -> subprocess.CompletedProcess[str]:
    arguments = [command, str(archive), "--root", root, "--dataset", "d", "--format", "json"]
    return subprocess.run([TILEGATE, *arguments], capture_output=True, encoding="utf-8")


def outcome_of(trial: Trial) -> Outcome:
    with tempfile.TemporaryDirectory() as root:
        blessed = tilegate("bless", trial.old, root)
        if blessed.returncode != 0:
            return Outcome(refusal=f"bless exits with {blessed.returncode}: {blessed.stderr.strip()}")
        judged = tilegate("drift", trial.new, root)
    if judged.returncode not in (0, 1):
        return Outcome(refusal=f"drift exits with {judged.returncode}: {judged.stderr.strip()}")
    return Outcome(json.loads(judged.stdout)["findings"], passed=judged.returncode == 0)


def identities(outcome: Outcome) -> set[str]:
    return {json.dumps([finding[name] for name in IDENTIFYING_FIELDS], sort_keys=True) for finding in outcome.findings}


def is_right(trial: Trial, outcomes: dict[Trial, Outcome]) -> bool:
    outcome = outcomes[trial]
    if outcome.refusal:
        return False
    match trial.kind:
        case Kind.ORDINARY:
            return outcome.passed
        case Kind.EITHER:
            return True
        case Kind.REAL:
            return bool(outcome.findings)
        case Kind.PLANTED:
            assert trial.clean is not None
            clean = outcomes[trial.clean]
            return not clean.refusal and bool(identities(outcome) - identities(clean))


def print_trial(title: str, outcome: Outcome, verbose: bool) -> None:
    if outcome.refusal:
        print(f"{title}: refused\n    {outcome.refusal}")
        return
    summary = f"{title}: {len(outcome.findings)} findings"
    if verbose and outcome.findings:
        counts = Counter(finding["rule"] for finding in outcome.findings)
        summary += " (" + ", ".join(f"{rule} {count}" for rule, count in counts.most_common()) + ")"
    print(summary)
    for finding in outcome.findings[:FINDINGS_SHOWN]:
        print(f"    {finding['rule']}: {finding['layer']} {finding['zooms']}: {finding['text']}")


def try_dataset(dataset: Dataset, builds: Path, overall: Totals, verbose: bool) -> Totals:
    """Runs and prints the trials of a dataset, adds them to `overall`, and returns the dataset's own totals."""
    totals = Totals()
    for producer in dataset.settings["producers"]:
        trials = trials_of(dataset, producer, builds)
        with ThreadPoolExecutor(JOBS_AT_A_TIME) as pool:
            outcomes = dict(zip(trials, pool.map(outcome_of, trials)))
        for trial, outcome in outcomes.items():
            is_wrong = not is_right(trial, outcomes)
            totals.add(trial.kind, is_wrong)
            overall.add(trial.kind, is_wrong)
            title = f"{trial.kind} {dataset.name}/{producer}/{trial.new.stem}"
            if is_wrong:
                print_trial(f"WRONG {title}", outcome, verbose)
            elif verbose and outcome.findings:
                print_trial(title, outcome, verbose)
        sys.stdout.flush()
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", type=Path, metavar="BUILDS")
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET.toml")
    parser.add_argument("--few", action="store_true", help="build and run only a few trials, all of which must be right")
    parser.add_argument("--verbose", action="store_true", help="print every trial that has findings, with counts by rule")
    args = parser.parse_args()
    if "TILEGATE_TEST_DATA" not in os.environ:
        parser.error("TILEGATE_TEST_DATA must name the folder of the test data")
    builds: Path = args.builds.resolve()
    datasets = read_datasets(args.datasets)
    if args.few:
        # The name of a build has the position of its release, which differs in a dataset that is cut down.
        builds /= "few"
        datasets = [cut_down(dataset) for dataset in datasets]
    with ThreadPoolExecutor(JOBS_AT_A_TIME) as pool:
        for job in [pool.submit(build, dataset, builds) for dataset in datasets]:
            job.result()
    overall = Totals()
    summaries = []
    for dataset in datasets:
        totals = try_dataset(dataset, builds, overall, args.verbose)
        summaries.append(f"{dataset.name}: {totals}")
    print(*summaries, f"overall: {overall}", sep="\n")
    if not overall.is_acceptable() or (args.few and overall.wrong.total() > 0):
        sys.exit(1)


if __name__ == "__main__":
    main()
