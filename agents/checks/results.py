"""A run's replays, added up test by test."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, Q

from agents.checks.comparing import Difference
from agents.checks.models import Replay, SavedTest, SavedTestRun
from agents.checks.replaying import ReplayedTurn


@dataclass(frozen=True)
class Score:
    """Of one test in one run."""

    test_id: UUID
    name: str
    repeats: int
    finished: int
    passes: int

    @property
    def passed(self) -> bool | None:
        """False from its first failure, and True once every repeat has passed."""
        return False if self.passes < self.finished else True if self.finished == self.repeats else None


@dataclass(frozen=True)
class Summary:
    run: SavedTestRun
    scores: list[Score]

    @property
    def total(self) -> int:
        return sum(score.repeats for score in self.scores)

    @property
    def finished(self) -> int:
        return sum(score.finished for score in self.scores)

    @property
    def tests_failed(self) -> int:
        return sum(score.passed is False for score in self.scores)

    @property
    def passed(self) -> bool | None:
        """A run of no tests proves nothing."""
        verdicts = {score.passed for score in self.scores}
        return False if False in verdicts else True if verdicts == {True} else None

    @property
    def results(self) -> list["Result"]:
        alike = defaultdict[UUID, dict[tuple[Any, ...], Variant]](dict)
        ended = Replay.objects.filter(run=self.run).exclude(passed=None).order_by("position")
        for test_id, turns in ended.values_list("test", "turns"):
            way = tuple((each["turn"], each["message"]) for turn in turns for each in turn["differences"])
            times, first = alike[test_id].get(way, (0, turns))
            alike[test_id][way] = Variant(times + 1, first)
        results = []
        for score in self.scores:
            ways = sorted(alike[score.test_id].items(), key=lambda item: (not item[0], -item[1].times))
            results.append(Result(score, [variant for _way, variant in ways]))
        return results


class Variant(NamedTuple):
    """The repeats of a test that differed in the same way, and the turns of the first of them."""

    times: int
    turns: list[ReplayedTurn]


@dataclass(frozen=True)
class Result:
    score: Score
    variants: list[Variant]
    """Failures first, and the commonest of them first."""

    @property
    def differences(self) -> list[dict[str, Any]]:
        """Each once, with the number of repeats that had it."""
        found, times = dict[tuple[int, str], Difference](), Counter[tuple[int, str]]()
        for variant in self.variants:
            own = {(each["turn"], each["message"]): each for turn in variant.turns for each in turn["differences"]}
            found |= own
            times.update(dict.fromkeys(own, variant.times))
        return [{**each, "times": times[key]} for key, each in found.items()]

    @property
    def turns(self) -> list[ReplayedTurn]:
        return self.variants[0].turns if self.variants else []


def summaries(runs: Iterable[SavedTestRun]) -> list[Summary]:
    """One query, which reads nothing that was said."""
    found = {run.pk: Summary(run, []) for run in runs}
    by_test = Replay.objects.filter(run__in=found).values_list("run", "test", "test__name").order_by("test__created_at")
    counts = {"all": Count("pk"), "ended": Count("passed"), "good": Count("pk", filter=Q(passed=True))}
    for run_id, *score in by_test.annotate(**counts):
        found[run_id].scores.append(Score(*score))
    return list(found.values())


def latest_scores(tests: Iterable[SavedTest], newest_first: Iterable[Summary]) -> dict[UUID, tuple[Score, Summary]]:
    """By test, its last verdict on the saved agent, unless the test has been edited since."""
    edited_at, found = {test.pk: test.updated_at for test in tests}, dict[UUID, tuple[Score, Summary]]()
    for summary in (each for each in newest_first if not each.run.is_draft):
        for score in summary.scores:
            if (
                score.passed is not None
                and score.test_id in edited_at
                and edited_at[score.test_id] < summary.run.created_at
            ):
                found.setdefault(score.test_id, (score, summary))
    return found
