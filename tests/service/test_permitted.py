import shutil

import pytest

import frace
from frace.service import permitted
from frace.service.child import ForbiddenError
from frace.service.wording import respelt

COMMAND = """
instances = "*.txt"
[target]
command = "sh NAME.sh {x} {instance}"
[parameters]
x = [1, 2]
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    for name in ("one", "two"):
        (folder / f"{name}.txt").write_text(name)
        (folder / f"{name}.sh").write_text(f"echo {len(name)} # {name}")
        (folder / f"{name}.toml").write_text(COMMAND.replace("NAME", name))
        (folder / f"cost_{name}.py").write_text(f"def cost(job):\n    return len({name!r})\n")
        function = f'[target]\nfunction = "cost_{name}.py:cost"\n[parameters]\nx = [1, 2]\n'
        (folder / f"cost_{name}.toml").write_text(function)
    return folder


@pytest.mark.parametrize(("file", "script"), [("two.toml", "two.sh"), ("cost_two.toml", "cost_two.py")])
def test_a_race_finds_its_file_after_a_move_and_a_fix(project, db, file, script):
    setup = permitted.from_file(str(project), file)
    name = frace.register(setup.target, setup.space, db=db, **setup.options)
    moved = shutil.move(project, project.with_name("moved"))
    assert permitted.target_of(name, db, str(moved))[1] == file
    (moved / script).write_text((moved / script).read_text().replace("two", "fixed"))
    assert permitted.target_of(name, db, str(moved))[1] == file
    (moved / file).unlink()
    with pytest.raises(ForbiddenError):
        permitted.target_of(name, db, str(moved))


def test_a_request_picks_only_among_a_files_own_instances(project, tmp_path):
    wanted = permitted.file_request(str(project), "one.toml", {"instances": ["two.txt"]})
    assert wanted.definition.options.instances == [str(project / "two.txt")]
    (tmp_path / "other.txt").touch()
    for key in ("instances", "test_instances"):
        with pytest.raises(frace.InputError, match="Unknown instance"):
            permitted.file_request(str(project), "one.toml", {key: [str(tmp_path / "other.txt")]})


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Lower min-runs or raise max-runs.", "Lower `min_runs` or raise `max_runs`."),
        ("Give a budget (--budget N, or frace.tune in Python).", "Give a budget (`budget`)."),
        ("With --learn-from 'max-runs' (in Python: learn_from=), go.", "With `learn_from` 'max-runs', go."),
        ("Or: frace validate 'a b' --top 3 --db '/a b/c.db'", "Or: Validate 'a b' with `top` 3"),
        (
            "command: ./run --seed 1\n\nAdd --on-error worst.",
            "command: ./run --seed 1\n\nAdd `on_error` worst.",
        ),
    ],
)
def test_messages_name_fields_and_leave_the_users_text_alone(message, expected):
    assert respelt(message) == expected
