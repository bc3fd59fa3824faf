import sys

import numpy as np
import pandas as pd
import pytest

import frace
from tests.mining.tables import factorial, modules, stacked


def on(table, **options):
    return list(frace.mine(table, trees=1, **options).parameters.on)


def test_what_counts_as_on():
    table = factorial(flag=[True, False], mode=["fast", "None", "slow"], size=[10, 1, 5], rate=[4, 3, 2, 1])
    assert on(table.assign(cost=range(len(table)))) == ["flag = True", "mode ≠ None", "size > 1", "rate > 2"]


def test_a_continuous_parameter_is_binned_and_the_forest_sees_its_valley():
    x, idle = np.linspace(-1, 1, 500), np.random.default_rng(0).random(500)
    mining = frace.mine(pd.DataFrame({"x": 10 ** (6 * x), "idle": idle, "cost": x**2}))
    levels = mining.levels.query("parameter == 'x'")
    assert list(levels.configurations) == [100] * 5
    assert levels.effect.idxmin() == 2
    assert mining.importance["x"] > 0.95
    assert mining.impact["x"] == pytest.approx(0)


@pytest.mark.parametrize("inactive", [np.nan, "NA"])
def test_a_conditional_parameter_takes_no_credit_for_its_parent(inactive):
    table = factorial(parent=["a", "b"], child=[1, 2, 3, 4], other=range(30)).astype({"child": object})
    table["cost"] = (
        10 * (table.parent == "a") + 0.01 * table.other + 0.1 * (table.parent == "b") * table.child
    )
    table.loc[table.parent == "a", "child"] = inactive
    mining = frace.mine(table.drop_duplicates(["parent", "child", "other"]))
    assert mining.importance["parent"] > 0.9
    assert mining.impact["child"] == pytest.approx(-0.2)
    assert "Measured only where active: child." in mining.notes


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("failure", [np.nan, np.inf, sys.float_info.max, "NA"])
def test_failures_count_against_their_level(maximize, failure):
    table = factorial(a=[0, 1], b=range(4)).assign(cost=[1.0] * 4 + [failure] * 4)
    mining = frace.mine(table, maximize=maximize, trees=1)
    assert mining.impact["a"] < 0
    assert mining.notes[0].startswith("4 of 8 costs")


def test_maximising_turns_the_signs_and_keeps_the_means():
    low = frace.mine(modules(), trees=2)
    high = frace.mine(modules().eval("cost = -cost"), maximize=True, trees=2)
    pd.testing.assert_frame_equal(high.parameters, low.parameters)
    assert list(high.levels["mean"]) == list(-low.levels["mean"])


def test_repeats_are_averaged_and_seeds_are_no_parameter():
    table = pd.DataFrame({"a": [0, 0, 0, 1], "Seed": [1, 2, 3, 1], "fixed": 7, "cost": [1, 2, 6, 1]})
    mining = frace.mine(table, trees=1)
    assert mining.impact == {"a": 2}
    assert list(frace.mine(table, parameters="seed", trees=1).impact) == ["Seed"]


def test_a_stray_word_among_numbers_is_refused_but_a_level_is_not():
    table = modules().astype({"f": object})
    table.loc[5, "f"] = "#DIV/0!"
    with pytest.raises(frace.InputError, match="'f' holds '#DIV/0!' in row 6"):
        frace.mine(table)
    assert list(frace.mine(table, parameters="a,f", trees=1).impact) == ["a", "f"]
    mining = frace.mine(modules().astype({"f": object}).replace({"f": {2: "auto"}}), trees=1)
    assert "both words and numbers: f" in mining.notes[0]


def test_a_spreadsheets_totals_and_remarks_are_no_data(tmp_path):
    rows = ["version,size,cost,Remarks", "1.1,1,10,", "1.1,2,20,ran it twice", "1.10,1,30,", "1.10,2,40,"]
    (tmp_path / "sheet.csv").write_text(
        "\n".join([*rows, "Total,,100,", "Average,,25,"]).replace("1.1", "v1.1")
    )
    mining = frace.mine(tmp_path / "sheet.csv", trees=1)
    assert mining.impact == {"version": -20, "size": -10}
    assert [note[:14] for note in mining.notes[:3]] == ["Row 6 (Total) ", "Row 7 (Average", "Not taken as p"]
    assert on(pd.DataFrame({"a": ["b", "e\u0301", "\u00e9"], "cost": [1, 2, 3]})) == ["a = é"]
    assert on(pd.DataFrame({"version": ["1.1", "1.10"], "cost": [1, 2]})) == ["version = 1.10"]


def test_q_is_formed_within_each_experiment():
    table = factorial(problem=[1, 2], a=[0, 1, 2])
    table = table.assign(ERT=[50, None, None] * 2, FCE=[0, 1e-4, 1, 0, 1, 1e8]).iloc[::-1]
    costs = frace.mine(table, by="problem", ert_max=100, trees=1).costs
    assert list(costs.cost) == pytest.approx([2, 1.5, 0.5] * 2)


def test_equal_costs_make_nothing_important(tmp_path):
    mining = frace.mine(modules().assign(cost=0.1), out=tmp_path / "page.html")
    assert np.isnan(list(mining.importance.values())).all()
    assert set(mining.impact.values()) == {0}
    assert mining.parameters.best_level.isna().all()
    assert any("all costs are equal" in note for note in mining.notes)


def test_experiments_may_differ_in_size_and_parameters(tmp_path):
    tables = [modules(), modules().query("d == 0").drop(columns="d"), modules().head(1)]
    mining = frace.mine(stacked(tables), by="problem", trees=2, out=tmp_path / "page.html")
    assert list(mining.experiments.configurations) == [144, 72]
    assert mining.impact["d"] == pytest.approx(frace.mine(modules(), trees=1).impact["d"])


def test_a_file_gives_the_frames_result(tmp_path):
    table = stacked([modules(1), modules(2)]).rename(columns={"cost": "Loss"})
    table.to_csv(tmp_path / "results.CSV", sep=";", decimal=",", index=False)
    from_file = frace.mine(str(tmp_path / "results.CSV"), cost="loss", by="PROBLEM", trees=2)
    pd.testing.assert_frame_equal(
        from_file.impacts, frace.mine(table, cost="Loss", by=["problem"], trees=2).impacts
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (modules().rename(columns={"cost": "loss"}), {}, "Name one with --cost"),
        (modules(), {"cost": "cots"}, "Did you mean 'cost'"),
        (modules(), {"by": "cost"}, "only one of"),
        (modules(), {"by": "a,b,c,d,e,f"}, "No column is left"),
        (modules(), {"trees": 0}, "trees cannot be 0"),
        (modules(), {"ert_max": 10}, "Unknown column 'ert'"),
        (modules(), {"out": "frace.db"}, "must end in .html"),
        (modules().assign(cost="fast"), {}, "'fast' in row 1"),
        (modules().assign(cost=np.nan), {}, "finite cost"),
        (pd.concat([modules(), pd.DataFrame({"a": ["END"]})]), {}, "'END' in row 145 .* and nothing else"),
        (factorial(a=["fast", "fast."], b=[0, 1]).assign(cost=1), {}, "Spell them alike"),
        (modules().head(1), {}, "nothing to mine"),
        (modules().head(0), {}, "nothing to mine"),
        (modules().assign(label=[f"run {row}" for row in range(144)]), {}, "144 categories"),
        (factorial(p=range(1001), a=[0, 1]).assign(cost=1), {"by": "p"}, "too many"),
        (pd.DataFrame(np.eye(102)).rename(columns={0: "cost"}), {}, "at most 100 parameters"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(frace.InputError, match=message):
        frace.mine(table, **options)


def test_a_missing_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(frace.InputError, match=r"pip install '.\[mining\]'"):
        frace.mine(modules())


def test_a_value_in_two_letter_cases_is_refused_unless_both_are_meant():
    table = factorial(flag=["a", "A"], size=range(40)).assign(cost=range(80))
    with pytest.raises(frace.InputError, match=r"holds 'A' in row .* and elsewhere 'a'.*--parameters"):
        frace.mine(table)
    assert on(table, parameters="flag,size")[0] in ("flag = a", "flag = A")
    slip = table.assign(flag=["SLOW", *["slow"] * 39, *["fast"] * 40])
    with pytest.raises(frace.InputError, match=r"'SLOW' in row 1 .* Spell them alike\."):
        frace.mine(slip, parameters="flag,size")
