"""What the API's requests hold. These descriptions are its OpenAPI page."""

import itertools
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    create_model,
    model_validator,
)

from argbest import schema

Number = StrictInt | StrictFloat | StrictStr
Name = StrictStr | StrictInt | StrictFloat
Arm = Name | dict[str, Name]
Split = dict[str, Number] | list[dict[str, Number] | str] | str
Rule = dict[str, Name | list[Name]]
_TYPES: dict[schema.Kind, Any] = {
    "text": str,
    "texts": list[str] | str,
    "number": Number,
    "count": int,
    "switch": bool,
    "columns": list[str],
    "arm": Arm,
    "arms": Arm | list[Arm],
    "noises": str | list[str] | dict[str, str],
}


def _about(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)


def _fail_fast(schema: Any) -> None:
    if isinstance(schema, dict) and schema.get("type") in ("list", "dict"):
        schema["fail_fast"] = True
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            _fail_fast(part)


class Body(BaseModel):
    """Checking stops at the first faults. A list of them all can be 1,000 times a body's size."""

    model_config = ConfigDict(extra="forbid")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        _fail_fast(schema := handler(source))
        return schema

    @model_validator(mode="before")
    @classmethod
    def _first_keys(cls, given: Any) -> Any:
        """Past so many keys, one is surely unknown. A total may have extra ones."""
        most = len(cls.model_fields) + (64 if cls.model_config["extra"] == "allow" else 1)
        return dict(itertools.islice(given.items(), most)) if isinstance(given, dict) else given

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of these fields, or of all, that have a value."""
        return self.model_dump(include=set(names) or None, exclude_none=True)


def _taking(group: schema.Group) -> Any:
    """Return a base class with a field for each of these options."""
    fields: dict[str, Any] = {
        keyword: (Annotated[_TYPES[option.kind] | None, _about(option.help)], None)
        for keyword, option in group.items()
    }
    return create_model("Options", __base__=Body, **fields)


class Dialect(_taking(schema.DIALECT)):  # type: ignore[misc]
    """How a sheet is written. Each is found by itself if left out."""


class Layout(_taking(schema.LAYOUT | schema.DIALECT)):  # type: ignore[misc]
    """Which columns of an uploaded sheet are what, as `read_table` takes them."""


class Terms(_taking(schema.PROBLEM | schema.QUESTION)):  # type: ignore[misc]
    """What is asked of some options, and how their trials behave."""

    blocks: Annotated[list[Name] | None, _about("What paired trials share.")] = None
    cost: Annotated[list[Number] | None, _about("Of one trial of each option.")] = None


class Collected(_taking(schema.ANALYSIS | schema.USERS)):  # type: ignore[misc]
    """How to read a sheet of results that are in hand, as `analyze` does."""

    period: Annotated[str | None, _about('The column of periods, or "none".')] = None
    covariate: Annotated[str | None, _about(schema.TOTALS["covariate"].help)] = None
    totals: Annotated[
        dict[str, str | bool] | None,
        _about("If it holds totals: the columns of `trials`, and `successes` or `mean` and `sd`."),
    ] = None
    more_blocks: Annotated[list[Name], _about("The blocks that a study goes on with.")] = Field([])


class Setup(Terms):
    """A problem. Give one of `arms`, `factors`, `upload` and `like`."""

    arms: Annotated[list[Name] | None, _about("The options' names.")] = None
    factors: Annotated[
        dict[str, list[Name] | str] | None,
        _about('Each one\'s levels, or "LO:HI", "LO:HI:STEP", "LO:HI:log" or "LO..HI:log".'),
    ] = None
    exclude: Annotated[
        list[Rule] | None,
        _about(
            'Combinations of factors to avoid, such as [{"solvent": "water", "temp": "100:150"}].'
        ),
    ] = None
    only_if: Annotated[
        dict[str, Rule] | list[str] | str | None, _about(schema.SOURCE["only_if"].help)
    ] = None
    upload: Annotated[str | None, _about("The id of an uploaded sheet.")] = None
    layout: Layout = Layout()
    known: Annotated[bool, _about("`upload` or `like` has known scores. `arms` are new.")] = False
    descriptors: Annotated[dict[str, str], _about("By factor, an uploaded sheet's id.")] = Field({})
    collected: Annotated[Collected | None, _about("Give it if `upload` has the results.")] = None
    like: Annotated[str | None, _about("A study whose options to take as they are.")] = None
    result: Annotated[str | None, _about("What each trial measures.", max_length=200)] = None
    units: Annotated[dict[str, str], _about('By factor or outcome, or "reward".')] = Field({})
    likely_sd: Annotated[float | None, _about("For a plan under unknown noise.", gt=0)] = None
    worst: Annotated[Number | None, _about(schema.AMENDMENT["worst"].help)] = None
    split: Annotated[Split | None, _about(schema.OPTIONS["split"].help)] = None
    base_rate: Annotated[Number | None, _about("For a plan in days: the control's mean.")] = None
    traffic: Annotated[Number | None, _about("For a plan in days: new users a day.")] = None
    budget: Annotated[Number | None, _about(schema.AMENDMENT["budget"].help)] = None
    seed: int | None = None


class Check(Setup):
    """A problem, and other terms to try on its options."""

    choices: Annotated[dict[str, Terms], Field(max_length=100)] = Field({})


class Naming(Body):
    """A name for a study."""

    name: str


class NewStudy(Naming, Setup):
    """A problem, and a name for its study."""


class Archive(Body):
    """Whether a study is to be archived, or brought back."""

    archived: bool = True


class Ask(Body):
    """A request for trials."""

    count: Annotated[int | None, _about("By default, the study's batch.", ge=1, le=10_000)] = None
    arm: Annotated[Arm | None, _about("Your own pick. It needs a key.")] = None
    fix: Annotated[dict[str, Any] | None, _about("Levels that all new trials must have.")] = None
    key: Annotated[
        str | None,
        _about(
            "Any text of your own. With it, you get `count` new trials, and the same again if you "
            "repeat it. Without it, you get all pending trials, topped up to `count`.",
            max_length=200,
        ),
    ] = None
    plate: Annotated[int | None, _about("Give each trial a well on plates of this size.")] = None


class Result(Body):
    """What one trial gave."""

    id: StrictInt
    reward: Annotated[
        Number | None, _about('A number, "failed", "abandoned", "lost", or "pending" for none.')
    ] = None
    outcomes: Annotated[dict[str, Number] | None, _about("Objectives, and limits' outcomes.")] = (
        None
    )
    cost: Number | None = None
    columns: Annotated[dict[str, Name] | None, _about("Your own notes, by name.")] = None


class Change(Body):
    """A request that changes a study."""

    seen: Annotated[
        str | None, _about("The study's version as you last saw it. A stale one is refused.")
    ] = None


class Tell(Change):
    """Results, of which all are recorded or none."""

    results: Annotated[list[Result], Field(max_length=100_000)]
    correct: Annotated[bool, _about("Replace different results that were told before.")] = False
    worst: Annotated[Number | None, _about("What a failed trial scores.")] = None


class Predict(Body):
    """Settings to ask a model of factors about."""

    arms: Annotated[list[Arm], _about("Each by its name or its levels.", max_length=10_000)]


class TellSheet(Change):
    """A sheet that was filled in."""

    upload: Annotated[str, _about("The id of an uploaded sheet.")]
    value: Annotated[str | None, _about("Its column of results.")] = None
    plate: Annotated[int | None, _about("The plate of its wells, if several wait.")] = None
    worst: Annotated[Number | None, _about("What a failed trial scores.")] = None
    correct: bool = False
    dialect: Dialect = Dialect()


class Total(Body):
    """One option's trials in one period: their successes, or their mean and sd."""

    model_config = ConfigDict(extra="allow")  # Such as latency_mean. The study checks the keys.

    arm: Arm
    period: Name
    trials: Number
    successes: Number | None = None
    mean: Number | None = None
    sd: Number | None = None
    cumulative: bool | None = None


class TellTotals(Change):
    """Totals, of which all are recorded or none."""

    totals: Annotated[list[Total], Field(max_length=100_000)]
    split: Annotated[Split | None, _about(schema.OPTIONS["split"].help)] = None
    correct: bool = False


class Amend(Change, _taking(schema.AMENDMENT)):  # type: ignore[misc]
    """Changes, as `Study.amend` takes them."""

    key: Annotated[str | None, _about("Any text of your own.", max_length=200)] = None
