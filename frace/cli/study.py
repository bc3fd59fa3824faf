"""frace study."""

from pathlib import Path
from typing import Annotated

from typer import Option

from frace.cli.options import AsFormat, Format, Jobs
from frace.cli.output import note, show

Some = list[str] | None


def study(
    out: Annotated[Path, Option(help="The folder for the tables, figures and database.")],
    problem: Annotated[Some, Option(help="Only long-k-path, or only royal-road.")] = None,
    selection: Annotated[Some, Option(help="Only these of pm, ap, mab and dmab, as a,b.")] = None,
    credit: Annotated[Some, Option(help="Only these of xabs, xnorm, avgabs and avgnorm, as a,b.")] = None,
    cap: Annotated[
        int | None, Option(help="Generations at most, for a quick trial. Default: 25,000.")
    ] = None,
    seed: Annotated[int, Option(help="Decides the blocks' seeds.")] = 0,
    fresh_runs: Annotated[
        int | None, Option(help="Fresh runs per winner and baseline. Default: 200.")
    ] = None,
    jobs: Jobs = None,
    db: Annotated[
        str | None, Option(help="A SQLite file or a database URL. Default: $FRACE_DB, or study.db in --out.")
    ] = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Repeat the AOS paper's 32 races and judge its claims. The same command again resumes."""
    options = {key: value for key, value in locals().items() if key != "form" and value is not None}
    from frace.study import run

    done = run(progress=True, **options)
    show(done.claims, form, list(done.claims[0]))
    note(f"The tables, figures and tests are in {done.files[0]}.")
