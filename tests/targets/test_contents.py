import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from frace.files.instances import read_instances
from frace.targets import contents
from frace.targets.contents import instances_fingerprint

DATABASE = Path(__file__).parents[1] / "data" / "release-0.1.0.db"


@pytest.fixture
def project(tmp_path):
    home = tmp_path / "first"
    (home / "set").mkdir(parents=True)
    (home / "set" / "a.cnf").write_text("1")
    return home


@pytest.mark.parametrize(
    "instance",
    [
        lambda home: f"{home}/set/a.cnf",
        lambda home: f"{home}/set",
        lambda home: "set/a.cnf",
        lambda home: "set",
        lambda home: [3, {"file": "set/a.cnf"}],
        lambda home: f"{home}/set/a.cnf --optimum 12",
        lambda home: "12 --input=set/a.cnf",
    ],
)
def test_instances_are_known_by_their_contents_wherever_they_lie(project, instance):
    copy = shutil.copytree(project, project.with_name("second"))
    first = instances_fingerprint([instance(project)], project)
    assert first == instances_fingerprint([instance(copy)], copy)
    (copy / "set" / "a.cnf").write_text("2")
    assert first != instances_fingerprint([instance(copy)], copy)


def test_instances_that_name_no_file_have_no_fingerprint(project):
    (project / "100").touch()
    plain = [1, None, "", "/", ".", "100", "the set of all", "a\0b", "x" * 5000, "/dev/zero", {"n": 2}]
    assert instances_fingerprint(plain, project) == {}


def test_large_files_are_sampled_from_start_to_end_and_small_ones_read_whole(project, monkeypatch):
    monkeypatch.setattr(contents, "MOST_BYTES", 100_000)
    (project / "large").write_bytes(bytes(10**6))
    (project / "small").write_bytes(bytes(40_000))
    read, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *given: read.append(given[1]) or pread(*given))
    seen = [instances_fingerprint(["large", "small"], project)]
    assert sum(read) <= 100_000
    for name, place in [("large", 0), ("large", 10**6 - 1), ("large", 10**6), ("small", 31_234)]:
        with (project / name).open("r+b") as file:
            file.seek(place)
            file.write(b"x")
        changed = instances_fingerprint(["large", "small"], project)
        assert changed not in seen
        seen.append(changed)


def test_our_own_files_are_no_instances_but_other_databases_are(project):
    folder = project / "set"
    with closing(sqlite3.connect(folder / "workload.db")) as connection:
        connection.execute("create table races (id)")
    before = instances_fingerprint([str(folder)])
    shutil.copy(DATABASE, folder / "results")
    for name in ("results-journal", "results-0123456789abcd.lock"):
        (folder / name).write_text("x")
    assert instances_fingerprint([str(folder)]) == before
    for source in (folder, f"{folder}/*"):
        assert read_instances(source) == [f"{folder}/a.cnf", f"{folder}/workload.db"]
