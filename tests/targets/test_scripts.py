"""What a command's fingerprint covers."""

import shutil
import sys
import venv

import pytest

from frace.targets.command import Command

PYTHON = sys.executable
FILES = {
    "solve.py": "import json, helper\ndef f():\n    from kit.deep import more",
    "helper.py": "import solve",
    "unused.py": "",
    "kit/__init__.py": "",
    "kit/__main__.py": "from . import deep",
    "kit/deep/__init__.py": "from ..base import x",
    "kit/deep/more.py": "print 'another Python'",
    "kit/base.py": "",
    "bin/solver": "\x7fELF\0",
    "made.py": "",
    "out.py": "",
    "log.txt": "",
    "wrap": '#!/bin/sh\n# unused.py\nEXE="${0%/*}/bin/solver"; G=made.py\n$EXE > "$G"; python3 $G >>log.txt',
    "build": "#!/bin/sh\nmake FLAGS=$1 && bin/solver | python3 -m kit.base",
}
KIT = {"kit/__init__.py", "kit/deep/__init__.py", "kit/base.py"}
SOLVE = {"solve.py", "helper.py", "kit/deep/more.py", *KIT}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "first" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    return tmp_path / "first"


def watched(target, project):
    """The files whose editing changes the fingerprint, under a key that names them."""
    names = set()
    for name in FILES:
        before = target.fingerprint()
        with (project / name).open("a") as file:
            file.write("\n# edited")
        if changed := dict(target.fingerprint().items() - before.items()):
            assert [key for key in changed if key.endswith(name.rpartition("/")[2])]
            names.add(name)
    return names


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("sh solve.py --log log.txt -o made.py {x} out.py", SOLVE),
        ("env A={x} python3 -X dev -um kit --output=made.py", {"kit/__main__.py", *KIT}),
        ("sh -c 'python3 solve.py {x} > made.py'", SOLVE),
        ("bin/solver --rule=unused.py", {"bin/solver", "unused.py"}),
        ("./wrap {x}", {"wrap", "bin/solver"}),
        ("./build {x}", {"build", "kit/__init__.py", "kit/base.py"}),
    ],
)
def test_code_that_is_run_is_watched_and_output_is_not(project, line, names):
    assert watched(Command(line, folder=project), project) == names


def test_an_installed_solver_is_found_through_its_interpreter(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "editable.pth").write_text(str(project))
    target = Command([tmp_path / "env/bin/python", "-m", "kit"], folder=tmp_path)
    assert {f"module {name}" for name in KIT} < target.fingerprint().keys()
    assert target.title() == "kit"


def test_where_a_project_lies_is_no_part_of_its_target(project):
    def target(home):
        return Command([PYTHON, home / "solve.py", f"--data={home}/a:{home}/b", "/etc/c", home], folder=home)

    copy = shutil.copytree(project, project.with_name("second one"))
    first, second = target(project), target(copy)
    assert (first.fingerprint(), first.problem()) == (second.fingerprint(), second.problem())
    assert Command.identity(first.spec()) == Command.identity(second.spec())
    assert Command.identity(first.spec())["template"][1:] == ["solve.py", "--data=a:b", "/etc/c", "."]

    def moved(path):
        return f"{copy}{path.removeprefix(str(project))}" if path == str(project) else path

    assert Command.relocated(first.spec(), moved) == second.spec()
