import frace
from frace.service import curves
from frace_storage import Database


def test_a_costly_curve_lags_only_while_its_race_is_open(db, monkeypatch):
    monkeypatch.setattr(curves, "ALWAYS_RENEWED", -1)
    monkeypatch.setattr(curves, "SHARE", 1e-12)

    def tell_block(race):
        for job in (race.ask(), race.ask()):
            race.tell(job, job.params["x"])
        race.result()

    with frace.open_race({"x": [2, 1]}, name="race", db=db) as race, Database(db) as database:
        tell_block(race)
        kept = curves.Curves(database)
        assert [(each.candidate, each.cost) for each in kept.of("race").leaders] == [(2, 1)]
        tell_block(race)
        assert kept.of("race").spent == 2
        race.close()
        assert kept.of("race").spent == 4
