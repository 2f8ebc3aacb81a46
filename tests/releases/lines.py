"""Derives releases of a dataset of long lines from an OpenStreetMap history file. It needs osmium.

A release is the state of the map at the start of one day. Ways of the same kind that share a `ref`, or else a `name`,
become one feature, so that a road or a river crosses many tiles.
"""

import io
import json
import math
import subprocess
import tarfile
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

Feature = dict[str, Any]
Tags = dict[str, str]
Line = list[list[float]]

KM_PER_DEGREE: float = 111.32
PATHS: set[str] = {"bridleway", "cycleway", "footway", "path", "steps", "track", "via_ferrata"}


def kind_and_class(tags: Tags) -> tuple[str, str] | None:
    """Returns the broad kind of a way and the tag value that gives it, or None if the dataset leaves the way out."""
    if "highway" in tags:
        return "path" if tags["highway"] in PATHS else "road", tags["highway"]
    if tags.get("waterway") in ("river", "stream", "canal"):
        return "river", tags["waterway"]
    if tags.get("power") in ("line", "minor_line"):
        return "power", tags["power"]
    if tags.get("aerialway", "station") != "station":
        return "lift", tags["aerialway"]
    return None


def ways_on(day: str, history: Path) -> list[Feature]:
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Path(folder) / "snapshot.osm.pbf"
        subprocess.run(["osmium", "time-filter", "-o", snapshot, history, f"{day}T00:00:00Z"], check=True)
        export = ["osmium", "export", "--geometry-types=linestring", "-f", "geojson", snapshot]
        return json.loads(subprocess.run(export, stdout=subprocess.PIPE, check=True).stdout)["features"]


def length_km(line: Line) -> float:
    degrees = 0.0
    for (lon, lat), (next_lon, next_lat) in pairwise(line):
        degrees += math.hypot((next_lon - lon) * math.cos(math.radians(lat)), next_lat - lat)
    return degrees * KM_PER_DEGREE


def joined(lines: list[Line]) -> list[Line]:
    """Joins lines that share an end, and reverses a line where that is needed."""
    chains: list[Line] = []
    for line in lines:
        apart: list[Line] = []
        for chain in chains:
            if line[0] in (chain[0], chain[-1]):
                line = line[::-1]
            if line[-1] == chain[0]:
                line = line + chain[1:]
            elif line[-1] == chain[-1]:
                line = chain + line[-2::-1]
            else:
                apart.append(chain)
        chains = [*apart, line]
    return chains


def merged(identifier: str, ways: list[Feature]) -> Feature:
    """Makes one feature of the ways. Each property takes the value that covers the greatest length."""
    lengths: dict[str, Counter[str]] = defaultdict(Counter)
    for way in ways:
        for key, value in way["properties"].items():
            lengths[key][value] += length_km(way["geometry"]["coordinates"])
    lines = joined([way["geometry"]["coordinates"] for way in ways])
    properties: dict[str, str | float] = {"id": identifier}
    for key in ("name", "ref", "kind", "class"):
        if key in lengths:
            properties[key] = lengths[key].most_common(1)[0][0]
    properties["length_km"] = round(sum(map(length_km, lines)), 2)
    return {"type": "Feature", "properties": properties, "geometry": {"type": "MultiLineString", "coordinates": lines}}


def features_on(day: str, history: Path) -> list[Feature]:
    groups: dict[str, list[Feature]] = defaultdict(list)
    for way in ways_on(day, history):
        tags: Tags = way["properties"]
        label = tags.get("ref") or tags.get("name")
        classified = kind_and_class(tags)
        if label and classified:
            tags["kind"], tags["class"] = classified
            groups[f"{tags['kind']}/{label}"].append(way)
    return [merged(identifier, ways) for identifier, ways in sorted(groups.items())]


def write_releases(history: Path, days: list[str], file_name: str, archive: Path) -> None:
    """Writes a tar archive with the GeoJSON file DAY/FILE_NAME for each day, unless the archive already has them all."""
    names = [f"{day}/{file_name}" for day in days]
    if archive.exists():
        with tarfile.open(archive) as tar:
            if set(names) <= set(tar.getnames()):
                return
    unfinished = archive.with_suffix(".part")
    with tarfile.open(unfinished, "w:xz", preset=1) as tar:
        for day, name in zip(days, names):
            content = json.dumps({"type": "FeatureCollection", "features": features_on(day, history)}).encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    unfinished.replace(archive)
