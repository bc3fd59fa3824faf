"""The JSON API. Handlers run on a few threads, because reads of one database take turns anyway."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import unquote

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, StreamingResponse
from fastapi.security import HTTPBearer

import frace
from frace.errors import FraceError, InputError
from frace.garbage import rarely_collected
from frace.results.exports import run_csv
from frace.service import findings, limits, models, permitted
from frace.service.child import ConflictError, ForbiddenError, run_task
from frace.service.curves import Curves
from frace.service.models import Launch, Progress, Refusal, Resume, Runs
from frace.service.races import Races
from frace.service.wording import respelt
from frace.strict_json import to_json
from frace.targets.aos import NAMES
from frace_storage import StorageError

# Slow work has threads of its own, so that it cannot hold up the queries.
THREADS = {"query": 4, "change": 4, "stop": 4, "analysis": 1, "curve": 1, "export": 1, "rerun": 1}
STATUSES = {ForbiddenError: 403, ConflictError: 409, InputError: 422, FraceError: 503, StorageError: 503}
KIND_OF_VALUE = re.compile(r".*\[.*|bool|int|float|str|Range|Choices")
MOST_NUMBER = 2**31 - 1


class Answer(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content).encode()


class Service:
    """What a handler works with."""

    def __init__(self, request: Request):
        self.races: Races = request.app.state.races
        self.curves: Curves = request.app.state.curves
        self.db = self.races.settings.db
        self._limiters = request.app.state.limiters

    async def call(self, kind: str, function: Callable, *arguments: Any, **keywords: Any) -> Any:
        return await to_thread.run_sync(
            partial(function, *arguments, **keywords), limiter=self._limiters[kind]
        )

    async def answer(self, kind: str, function: Callable, *arguments: Any, **keywords: Any) -> Answer:
        return Answer(await self.call(kind, function, *arguments, **keywords))


async def _service(request: Request) -> Service:
    return Service(request)


async def _name(
    service: "Served",
    name: Annotated[str, Path(description="The race's name, percent-encoded: a slash is %2F.")],
    race: Annotated[str | None, Query(description="Replaces `name`, for the names . and ..")] = None,
) -> str:
    try:
        return await service.call("query", service.races.named, race or unquote(name))
    except InputError as error:
        raise HTTPException(404, str(error)) from None


Served = Annotated[Service, Depends(_service)]
Name = Annotated[str, Depends(_name)]

router = APIRouter(
    prefix="/api",
    dependencies=[Depends(HTTPBearer())],  # for the OpenAPI document; the guard has checked the token
    responses={"4XX": {"model": Refusal}},
)


@router.get("/catalog")
async def catalog(service: Served) -> Response:
    """What can be launched: the AOS combos with their grids, and the race files."""
    settings = service.races.settings
    grids = {}
    for selection in ("pm", "ap", "mab", "dmab"):
        grids[selection] = frace.AosTarget(NAMES["problem"][0], selection, NAMES["credit"][0]).space()
    combos = {"problems": NAMES["problem"], "credits": NAMES["credit"], "grids": grids}
    files = await service.call("query", permitted.files, settings.folder)
    return Answer({"cores": settings.cores, "aos": combos, "files": files})


@router.get("/races", response_model=list[Progress])
async def races(service: Served) -> Response:
    """Every race in the database, oldest first."""
    return await service.answer("query", service.races.all)


@router.post("/races", response_model=Progress, status_code=202)
async def launch(service: Served, wanted: Launch) -> Response:
    """Store a race and queue it. The same request again resumes it, and never makes a second one."""
    return Answer(await service.call("change", service.races.launch, wanted), 202)


@router.get("/races/{name}", response_model=Progress)
async def progress(service: Served, name: Name) -> Response:
    """A race as it stands now."""
    return await service.answer("query", service.races.progress, name)


@router.post("/races/{name}/stop", response_model=Progress)
async def stop(service: Served, name: Name) -> Response:
    """Stop a race that the service has queued or runs. It stays stopped until it is resumed."""
    return await service.answer("stop", service.races.stop, name)


@router.post("/races/{name}/resume", response_model=Progress, status_code=202)
async def resume(service: Served, name: Name, wanted: Resume | None = None) -> Response:
    """Queue a race again, or extend a finished one."""
    wanted = wanted or Resume.model_validate({})
    return Answer(await service.call("change", service.races.resume, name, wanted), 202)


@router.post("/races/{name}/validate", response_model=Progress, status_code=202)
async def validate(service: Served, name: Name, wanted: models.Validate | None = None) -> Response:
    """Queue fresh runs of a finished race's best candidates, its default and its baselines."""
    wanted = wanted or models.Validate.model_validate({})
    return Answer(await service.call("change", service.races.examine, name, "validate", wanted), 202)


@router.post("/races/{name}/ablate", response_model=Progress, status_code=202)
async def ablate(service: Served, name: Name, wanted: models.Ablate | None = None) -> Response:
    """Queue a walk from the default to the winner, on fresh blocks."""
    wanted = wanted or models.Ablate.model_validate({})
    return Answer(await service.call("change", service.races.examine, name, "ablate", wanted), 202)


@router.post("/races/{name}/ask", response_model=models.Asked)
async def ask(service: Served, name: Name, wanted: models.Ask | None = None) -> Response:
    """Jobs of a race without a target. Nobody else gets them until their lease has run out."""
    asked = wanted or models.Ask.model_validate({})
    return Answer(await asyncio.wrap_future(service.races.lenders.submit(name, lambda race: race.ask(asked))))


@router.post("/races/{name}/tell", response_model=models.Told)
async def tell(service: Served, name: Name, told: models.Tell) -> Response:
    """Store a job's cost. The same cost again does no harm, and another is refused."""
    return Answer(await asyncio.wrap_future(service.races.lenders.submit(name, lambda race: race.tell(told))))


@router.get("/races/{name}/result", response_model=dict[str, Any])
async def result(service: Served, name: Name) -> Response:
    """The leader, the default and the verdict between them, with the race's present options."""
    return await service.answer("query", findings.result, service.races.database, name)


@router.get("/races/{name}/curve", response_model=models.Curve | None)
async def curve(service: Served, name: Name) -> Response:
    """The leader's cost against what the race has spent, or null before it has a leader."""
    found = await service.call("curve", service.curves.of, name)
    return Answer(found and found.model_dump())


@router.get("/races/{name}/validation", response_model=list[dict[str, Any]])
async def validation(service: Served, name: Name) -> Response:
    """A row for each candidate and baseline that has fresh runs."""
    return await service.answer("query", frace.validation, name, db=service.db)


@router.get("/races/{name}/ablation", response_model=dict[str, Any] | None)
async def ablation(service: Served, name: Name) -> Response:
    """The walk to the present winner as far as it has come, or null."""
    return await service.answer("query", findings.ablation, service.db, name)


@router.get("/compare", response_model=dict[str, Any])
async def compare(service: Served, wanted: Annotated[models.Comparing, Query()]) -> Response:
    """Test races' winners against each other. With one name: all that this race has validated."""
    return await service.answer("analysis", findings.compared, service.db, wanted)


@router.get("/races/{name}/best", response_model=list[frace.Standing])
async def best(
    service: Served, name: Name, top: Annotated[int, Query(ge=1, le=limits.PAGE)] = 10
) -> Response:
    """The best candidates, best first."""
    return await service.answer("query", frace.best, name, db=service.db, top=top)


@router.get("/races/{name}/runs", response_model=Runs)
async def runs(
    service: Served,
    name: Name,
    after: Annotated[int, Query(ge=0, le=MOST_NUMBER)] = 0,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE)] = 1_000,
    candidate: int | None = None,
) -> Response:
    """A page of runs, in the order stored."""

    @rarely_collected()
    def page() -> dict[str, Any]:
        found = list(frace.runs(name, db=service.db, candidate=candidate, after=after, limit=limit + 1))
        return {"runs": found[:limit], "next": found[limit - 1]["run"] if len(found) > limit else None}

    return await service.answer("query", page)


@router.get("/races/{name}/runs.csv", response_class=StreamingResponse)
async def runs_csv(service: Served, name: Name) -> Response:
    """All runs, as `frace runs --format csv` writes them."""

    texts, following = await service.call("export", run_csv, name, service.db), rarely_collected()(next)

    async def chunks() -> AsyncIterator[bytes]:
        while (text := await service.call("export", following, texts, None)) is not None:
            yield text.encode(errors="backslashreplace")

    return StreamingResponse(chunks(), media_type="text/csv")


@router.get("/races/{name}/why/{candidate}", response_model=dict[str, Any])
async def why(service: Served, name: Name, candidate: int) -> Response:
    """The comparison that settled a candidate's fate. `explanation` puts it in words."""
    return await service.answer("query", frace.why, name, candidate, db=service.db)


@router.get("/races/{name}/audit", response_model=dict[str, Any])
async def audit(
    service: Served, name: Name, rerun: Annotated[int, Query(ge=0, le=limits.RERUNS)] = 0
) -> Response:
    """Recompute every decision from the stored runs. `rerun` also makes that many runs again."""
    if rerun:
        found = frace.Audit(
            **await service.call("rerun", run_task, service.races.settings, "audit", name=name, rerun=rerun)
        )
    else:
        found = await service.call("analysis", frace.audit, name, db=service.db)
    return Answer({"ok": found.ok, **asdict(found), "explanation": str(found)})


@router.get("/races/{name}/report", response_class=HTMLResponse)
async def report(service: Served, name: Name) -> Response:
    """The report, as one HTML file."""
    return HTMLResponse(await service.call("analysis", lambda: frace.report(name, db=service.db).html()))


def api(races: Races) -> FastAPI:
    app = FastAPI(
        title="frace",
        version=version("frace-tuner"),
        docs_url=None,  # both viewers load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.races, app.state.curves = races, Curves(races.database)
    app.state.limiters = {kind: CapacityLimiter(threads) for kind, threads in THREADS.items()}
    app.include_router(router)
    app.add_exception_handler(RequestValidationError, _invalid)
    for kind, status in STATUSES.items():
        app.add_exception_handler(kind, partial(_refused, status))
    return app


async def _refused(status: int, _: Request, error: Exception) -> Response:
    return Answer({"detail": respelt(str(error))}, status)


async def _invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden" or len(each["loc"]) > 3)
    # The others name the kinds of value that a field may have.
    place = ".".join(str(step) for step in fault["loc"][1:] if not KIND_OF_VALUE.fullmatch(str(step)))
    if fault["type"] == "json_invalid" or isinstance(fault["input"], bytes):
        detail = "The body must be valid JSON, sent with Content-Type: application/json."
    elif fault["type"] == "extra_forbidden":
        detail = f"There is no field {place!r}. /openapi.json lists the fields."
    else:
        field = f"`{place}`" if place else "The body"
        detail = f"{field}: {fault['msg'].removeprefix('Value error, ')}."
    return Answer({"detail": detail}, 422)
