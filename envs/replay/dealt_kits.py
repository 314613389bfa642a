"""The kits that a recorded game was dealt from. A replay keeps them, as a later generator may make others."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.model import FrozenDict, Model, Name
from fogline.envs.scenario.skills import Kit, Skill, Status
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_KITS, MAX_STATUSES

_TABLES = ("kits", "skills", "statuses")


class Deck(Model):
    kits: Annotated[tuple[Name, ...], Field(min_length=1)]
    shuffle: bool


class DealtKits(Model):
    """The tables are in the order by which the game's events number kits and statuses.

    All of a pool is here, not only the kits in play: the seed deals from it, and its largest kit sets the actions.
    """

    kits: Annotated[Mapping[Name, Kit], Field(min_length=1, max_length=MAX_KITS)]
    skills: Mapping[Name, Skill]
    statuses: Annotated[Mapping[Name, Status], Field(max_length=MAX_STATUSES)]
    decks: tuple[Deck, ...]  # per team

    @classmethod
    def of(cls, book: Scenario) -> Self:
        """From `rules.book`."""
        decks = tuple(Deck.model_construct(kits=team.kits, shuffle=team.shuffle) for team in book.teams)
        return cls.model_construct(kits=book.kits, skills=book.skills, statuses=book.statuses, decks=decks)

    @classmethod
    def from_stored(cls, values: Mapping[str, Any], scenario: Scenario) -> Self:
        dealt = cls(**values)
        if len(dealt.decks) != len(scenario.teams):
            raise InputError(f"it has {len(dealt.decks)} decks of kits for {len(scenario.teams)} teams")
        givers: list[Any] = [*dealt.skills.values(), *scenario.tiles.values()]
        for what, named, defined in (
            ("kit", {name for deck in dealt.decks for name in deck.kits}, dealt.kits),
            ("skill", {name for kit in dealt.kits.values() for name in kit.skills}, dealt.skills),
            ("status", {giver.status for giver in givers if giver.status}, dealt.statuses),
        ):
            if missing := named - set(defined):
                raise InputError(f"it names the {what} {min(missing)!r}, but does not hold it")
        return dealt

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def put_into(self, scenario: Scenario) -> Scenario:
        """The scenario with these as its own kits."""
        teams = [team.model_copy(update=dict(deck)) for team, deck in zip(scenario.teams, self.decks, strict=True)]
        tables = {name: FrozenDict(getattr(self, name)) for name in _TABLES}
        return scenario.model_copy(update={"kit_pool": "fixed", "teams": tuple(teams), **tables})
