"""Which topics recur, and the event that stands for each. The choice is dreamd's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from dreamhooks.core._clock import DAY
from dreamhooks.core.secrets._redact import redact
from dreamhooks.store._agent_log import Event

_WINDOW = 30 * DAY  # three events in 7 days are three in 30
_ENOUGH = 3
_DECAY = 14 * DAY


class Cluster(NamedTuple):
    key: str
    size: int
    strength: float
    exemplar: Event


def recurring_clusters(events: Iterable[Event], now: float) -> list[Cluster]:
    """The strongest first. An event counts for every prefix of its topic, and goes to the deepest that recurs."""
    by_prefix: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        segments = event.skill_action.split("::")
        for depth in range(1, len(segments) + 1):
            by_prefix["::".join(segments[:depth])].append(event)
    clusters = []
    claimed: set[str] = set()
    for key in sorted(by_prefix, key=lambda key: (-key.count("::"), key)):
        if sum(event.at >= now - _WINDOW for event in by_prefix[key]) >= _ENOUGH and _fits_a_tag(key):
            members = [event for event in by_prefix[key] if event.id not in claimed]
            claimed.update(event.id for event in members)
            clusters += [_cluster(key, members, now)] if members else []
    clusters.sort(key=lambda cluster: (-cluster.strength, cluster.key))
    # A parent left with one or two events is no recurrence, unless dreamd would make it its one lesson.
    return clusters[:1] + [cluster for cluster in clusters[1:] if cluster.size >= _ENOUGH]


def _fits_a_tag(key: str) -> bool:
    return re.fullmatch(r"[\w.:/-]+", key) is not None and redact(key) == key


def _cluster(key: str, members: list[Event], now: float) -> Cluster:
    def salience(event: Event) -> float:
        recency = math.exp(-max(now - event.at, 0) / _DECAY)
        return recency * (event.pain / 10) * (event.importance / 10) * (1 + math.log(1 + len(members)))

    exemplar = min(members, key=lambda event: (-salience(event), -event.pain, -event.importance, event.id))
    return Cluster(key, len(members), sum(map(salience, members)), exemplar)
