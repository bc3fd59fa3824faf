"""In place of a target, for a race whose runs the user makes and tells."""

from dataclasses import dataclass

from frace.targets.base import Fingerprint, Job, Params, Target, TargetError


@dataclass
class NoTarget(Target):
    kind = "none"

    def __call__(self, job: Job) -> float:
        raise TargetError("This race has no target.")

    def fingerprint(self) -> Fingerprint:
        return {}

    def title(self) -> str:
        return "manual"

    def arguments(self, params: Params) -> str:
        return repr(params)

    def repeatable(self) -> bool:
        return False
