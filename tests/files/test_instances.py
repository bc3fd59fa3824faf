from pathlib import Path

import numpy as np
import pytest

from frace.errors import InputError
from frace.files.instances import read_instances, strays


@pytest.fixture
def folder(tmp_path):
    home = tmp_path / "set [1]"
    (home / "deep").mkdir(parents=True)
    for name in ("b é.tsp", "a.tsp", "deep/c.txt", ".DS_Store"):
        (home / name).touch()
    return home


def test_a_folder_gives_its_visible_files_in_order(folder):
    assert read_instances(folder) == [f"{folder}/{name}" for name in ("a.tsp", "b é.tsp", "deep/c.txt")]


def test_a_glob_is_seen_from_the_folder(folder):
    assert read_instances("*.tsp", folder) == [f"{folder}/a.tsp", f"{folder}/b é.tsp"]
    assert read_instances("**/*.txt", folder) == [f"{folder}/deep/c.txt"]


def test_a_list_file_names_files_beside_it(folder):
    (folder / "list").write_bytes('\ufeff# title\r\n\r\n"b é.tsp" \r\n deep/c.txt'.encode())
    assert read_instances(folder / "list") == [f"{folder}/b é.tsp", f"{folder}/deep/c.txt"]


def test_other_lines_stay_text(folder):
    (folder / "list").write_text("007\nsize #2\n")
    assert read_instances(folder / "list") == ["007", "size #2"]


def test_a_title_or_misspelt_file_in_a_list_is_named(folder):
    (folder / "list").write_text("My instances\na.tsp\n")
    with pytest.raises(InputError, match="line 1: 'My instances' is no file"):
        read_instances(folder / "list")


def test_lists_become_plain_values(folder):
    assert repr(read_instances([np.int64(1), "x", Path("a.tsp")], folder)) == repr(
        [1, "x", f"{folder}/a.tsp"]
    )


@pytest.mark.parametrize("source", ["*.cnf", "absent", "", 3, {"a", "b"}])
def test_refusal(folder, source):
    with pytest.raises(InputError, match="nstances"):
        read_instances(source, folder)


@pytest.mark.parametrize(
    ("folder", "outputs"),
    [("/set", ["a.cnf.log", "b-7.out", "c1.txt", "calls"]), ("/elsewhere", ["a.cnf.log", "b-7.out"])],
)
def test_what_runs_wrote_among_the_instances_is_told_from_a_new_instance(folder, outputs):
    earlier = [f"/set/{name}" for name in ("a.cnf", "b.cnf", "i1", "scenario.txt")]
    new = [f"/set/{name}" for name in ("a.cnf.log", "b-7.out", "c.cnf", "c1.txt", "calls", "i22")]
    assert strays(earlier + new, [earlier], folder, ["/set/scenario.txt"]) == {f"/set/{n}" for n in outputs}
    logs = {"/set/a.cnf.log", "/set/b-7.out"} if folder == "/set" else set()
    assert strays(earlier[1:] + new, [earlier], folder) == logs
