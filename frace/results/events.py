"""What was changed openly in mid-race, in words."""

from frace.stored import Event


def told_in_words(event: Event) -> str | None:
    detail = event.detail
    if event.kind == "options":
        what = " and ".join(f"{key} was set to {value}" for key, value in detail.items())
    elif event.kind == "target":
        differences = "; ".join(detail.get("differences", ["its fingerprint differs"]))
        what = f"a changed target was accepted ({differences})"
        if earlier := detail.get("earlier_race"):
            what += f". The race began anew, and its earlier runs are kept as {earlier!r}"
    elif event.kind == "told":
        what = "the race was opened for costs to be told, so not every run need be its target's"
    elif "search" in detail:
        what = "the race went on with another release's search (version {1}, after {0})".format(
            *detail["search"]
        )
    else:
        return None
    return f"At {event.at}, after step {event.step}, {what}."
