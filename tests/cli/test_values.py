import frace
from frace.cli.values import parse_space


def test_a_command_gets_listed_values_as_typed():
    assert parse_space(["w=0.10,1e3", "n=1,2.5", "id=007,1_0,+3", "r=1e-3:1"]) == {
        "w": frace.Ordinal(["0.10", "1e3"]),
        "n": [1, 2.5],
        "id": ["007", "1_0", "+3"],
        "r": frace.Real(0.001, 1),
    }
