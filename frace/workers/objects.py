"""Objects that are values of parameters. They travel once, with the target, and jobs refer to them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from frace.targets.base import Job, Params


class _Reference(NamedTuple):
    position: int


class References:
    def __init__(self, objects: Sequence[Any]):
        self._objects = objects  # held, so that their ids stay theirs
        self._by_id = {id(each): _Reference(position) for position, each in enumerate(objects)}

    def put_into(self, batch: list[Job]) -> list[Job]:
        if not self._objects:
            return batch
        return [job._replace(params=self._referring(job.params)) for job in batch]

    def _referring(self, params: Params) -> Params:
        return {name: self._by_id.get(id(value), value) for name, value in params.items()}


def resolved(params: Params, objects: Sequence[Any]) -> Params:
    return {
        name: objects[each.position] if type(each) is _Reference else each for name, each in params.items()
    }
