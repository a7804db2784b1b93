"""What never changes in a study: its problem, its seed and its order of blocks."""

import inspect
import json
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from argbest.core.arms import Arms
from argbest.core.combination import Combination
from argbest.core.limit import read_limits
from argbest.core.noise import EstimatedNoise
from argbest.core.noise.unknown import AnyNoise
from argbest.core.outcome import REST
from argbest.core.problem import Problem, require_problem
from argbest.core.table import Replicates, Table
from argbest.errors import InputError, listed
from argbest.exact import rational
from argbest.experiment.packing import pack, unpack
from argbest.schema import PROBLEM, QUESTION
from argbest.studies.log.counting import LONG, as_rule, by_rule, shuffled
from argbest.studies.log.spaces import read_space, space_parts
from argbest.studies.storage.parts import NeedsUpgrade, require_supported

MAX_BYTES = 900_000_000
"""Both databases hold at most 1 GB in a cell."""

_KEYS = {
    "arms",
    "blocks",
    "block_order",
    "noise",
    "estimated_sd",
    "options",
    "seed",
    "table",
    "parts",
}
_QUESTION_KEYS = {"relative_eps", "question", "noises", "filters", "known_values", *QUESTION}


class Definition(NamedTuple):
    """Every arm's k-th trial meets `blocks[k]`, unless its `ask` names a block.

    `blocks` may be a number instead: so many keep their places, and the seed orders the rest.

    `parts` holds the optional parts of the format by name, such as a space of factors. Each is
    made of mappings with text keys, tuples, names and NumPy arrays. The parts `question` and
    `costs` are not among them, since the problem holds those. Known scores are in the log.
    """

    problem: Problem
    seed: int
    blocks: tuple[Any, ...] | int
    parts: Mapping[str, Any] = MappingProxyType({})

    def block_places(self) -> list[int]:
        """Return each turn's block, as an index into the problem's."""
        if isinstance(self.blocks, int):
            return shuffled(len(self.problem.blocks or ()), self.blocks, self.seed)
        places = {str(name): place for place, name in enumerate(self.problem.blocks or ())}
        return [places[str(name)] for name in self.blocks]

    def encode(self) -> tuple[str, bytes]:
        """Return it as JSON and an archive of arrays."""
        facts, arrays = _describe(self.problem)
        own = {"question": facts.pop("question"), "costs": _cost_part(arrays.pop("cost", None))}
        if filters := [str(limit) for limit in self.problem.source.filters]:
            own["question"] |= {"filters": filters}
        if values := _known_values(self.problem):
            own["question"] |= {"known_values": values}
        own |= space_parts(self.problem.factors)
        order, long = self.blocks, {key: as_rule(facts[key]) for key in ("arms", "blocks")}
        long["block_order"] = order if isinstance(order, int) else _write_names(order)
        own["counted"] = any(isinstance(each, dict | int) for each in long.values())
        require_supported(parts := {**self.parts, **{k: part for k, part in own.items() if part}})
        facts["parts"] = {name: _write_part(part, arrays) for name, part in parts.items()}
        if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
            raise InputError(f"A study holds a table of at most {MAX_BYTES:,} bytes.")
        return json.dumps(facts | {"seed": self.seed} | long), pack(arrays)

    @classmethod
    def decode(cls, text: str, content: bytes) -> "Definition":
        """Read what `encode` wrote, in this release or an earlier one."""
        facts, arrays = json.loads(text), unpack(content)
        require_supported(parts := facts.get("parts", {}))
        options = facts["options"].keys() - inspect.signature(Problem).parameters.keys()
        parts = {name: _read_part(part, arrays) for name, part in parts.items()}
        question, costs = parts.pop("question", {}), parts.pop("costs", {})
        parts.pop("counted", None)
        if strange := options | (facts.keys() - _KEYS) | (question.keys() - _QUESTION_KEYS):
            raise NeedsUpgrade(listed(sorted(strange)))
        source = read_space(parts) if "space" in parts else _read_source(facts, arrays)
        source.filters = read_limits(question.pop("filters", None))
        source.columns = question.pop("known_values", {})
        noise: Any = AnyNoise() if facts["noise"] == str(AnyNoise()) else facts["noise"]
        noise = noise if facts["estimated_sd"] is None else EstimatedNoise(facts["estimated_sd"])
        if question.pop("relative_eps", False):
            facts["options"]["eps"] = f"{100 * Fraction(facts['options']['eps'])}%"
        try:
            problem = Problem(
                source,
                noise={REST: noise, **question.pop("noises", {})},
                blocks=_read_names(facts["blocks"]),
                cost=costs.get("by_cell", costs.get("by_arm")),
                **facts["options"] | question,
            )
        except InputError as error:  # Such as a noise or an assumption of a later release.
            raise NeedsUpgrade(str(error).partition(". ")[0]) from None
        order = met if isinstance(met := facts["block_order"], int) else _read_names(met)
        return cls(problem, facts["seed"], order, parts)


def ordered(blocks: tuple[Any, ...], met: int, seed: int) -> tuple[Any, ...] | int:
    """Return a definition's `blocks`. The first `met` keep their places."""
    from argbest.engine.seeds import block_order

    if len(blocks) - met > LONG:
        return met
    return (*blocks[:met], *(blocks[met + at] for at in block_order(len(blocks) - met, seed)))


def require_storable(problem: Problem) -> None:
    """Refuse a problem that a study cannot hold."""
    require_problem(problem)
    if not problem.is_listed and problem.factors is None:
        raise InputError(
            f"A study stores a list of arms, and {problem.assumption} has none. "
            "`find` runs on such a class."
        )
    problem.require_assumption()
    if not isinstance(problem.question.stored().get("question", ""), str):
        raise InputError("A study stores a question by its spelling. Give its class a `form`.")
    _write_names(problem.arms)
    _write_part(space_parts(problem.factors), {})


def differences(one: Problem, other: Problem) -> list[str]:
    """Name the parts in which two problems differ."""
    sides = []
    for problem in (one, other):
        facts, arrays = _describe(problem)
        facts["factors"] = _write_part(space_parts(problem.factors), arrays)
        options = facts.pop("options") | {"assume": [problem.kind, problem.lipschitz]}
        sides.append(facts | options | {name: array.tobytes() for name, array in arrays.items()})
    return [key for key in sides[0] | sides[1] if sides[0].get(key) != sides[1].get(key)]


def _describe(problem: Problem) -> tuple[dict[str, Any], dict[str, Any]]:
    source = problem.source
    assert isinstance(source, Arms)
    options = {keyword: getattr(problem, keyword) for keyword in PROBLEM if keyword != "noise"}
    if not problem.per_round:
        del options["per_round"]
    if problem.over and problem.factors is not None:  # Or it would be read as a model's search.
        options["assume"] = "nothing"
    options["eps"] = str(problem.relative_eps or problem.exact_eps)
    options["delta"] = str(problem.exact_delta)
    noises = {o.name: str(o.noise) for o in problem.outcomes[1:] if o.noise != problem.noise}
    more = {"relative_eps": bool(problem.relative_eps), "noises": noises}
    more["objective"] = [str(each) for each in problem.objectives]
    facts = {
        "arms": _write_names(source.arms),
        "blocks": _write_names(problem.blocks),
        "noise": str(problem.noise),
        "estimated_sd": problem.noise.spread if problem.noise.basis == "replicates" else None,
        "question": problem.question.stored() | {key: own for key, own in more.items() if own},
        "options": options,
    }
    arrays: dict[str, Any] = {"features": source.features, "cost": problem.costs}
    if isinstance(source, Table):
        odd = [str(exact) for value, exact in source._exact.items() if rational(value) != exact]
        facts["table"] = {
            "scenarios": _write_names(source.scenarios),
            "groups": _write_names(source.groups),
            "blocks": _write_names(source.blocks),
            "fractions": odd if source.is_exact else None,
        }
        lines = source.replicates._asdict() if source.replicates else {}
        arrays |= {"means": source.means} | {f"replicate_{k}": v for k, v in lines.items()}
    return facts, {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def _known_values(problem: Problem) -> dict[str, Any]:
    """Return the objectives' values that came in a column beside the arms."""
    known = [each for each in problem.objectives if each.is_known and not each.terms]
    return {each.name: each.values for each in known if each.name in problem.source.columns}


def _cost_part(costs: Any) -> dict[str, Any]:
    if costs is None:
        return {}
    return {"by_arm": costs[0]} if len(costs) == 1 else {"by_cell": costs}


def _read_source(facts: dict[str, Any], arrays: dict[str, Any]) -> Arms:
    arms, features = _read_names(facts["arms"]), arrays.get("features")
    if "table" not in facts:
        return Arms(arms, features=features)
    about = facts["table"]
    lines: list[Any] = [arrays.get(f"replicate_{name}") for name in Replicates._fields]
    table = Table(
        arrays["means"],
        arms=arms,
        features=features,
        replicates=None if lines[0] is None else Replicates(*lines),
        **{kind: _read_names(about[kind]) for kind in ("scenarios", "groups", "blocks")},
    )
    table.is_exact = about["fractions"] is not None
    table._exact = {float(exact): exact for exact in map(Fraction, about["fractions"] or ())}
    return table


def _write_part(part: Any, arrays: dict[str, Any]) -> Any:
    """Return it as JSON, with its arrays moved to `arrays`."""
    if isinstance(part, np.ndarray):
        if part.dtype.hasobject:
            raise InputError("A study stores arrays of numbers or text, not of Python objects.")
        arrays[key := f"part_{len(arrays)}"] = part
        return {"array": key}
    if isinstance(part, Mapping):
        return {"map": {key: _write_part(value, arrays) for key, value in part.items()}}
    if isinstance(part, list | tuple):
        return [_write_part(item, arrays) for item in part]
    return _write_name(part)


def _read_part(part: Any, arrays: dict[str, Any]) -> Any:
    match part:
        case {"array": key}:
            return arrays[key]
        case {"map": items}:
            return {key: _read_part(value, arrays) for key, value in items.items()}
        case list():
            return tuple(_read_part(item, arrays) for item in part)
    return _read_name(part)


def _write_names(names: Iterable[Any] | None) -> Any:
    return None if names is None else [_write_name(name) for name in names]


def _write_name(name: Any) -> Any:
    if type(name) in (str, int):  # There may be millions, and the next test is slow.
        return name
    name = str(name) if isinstance(name, Combination) else name
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, tuple):
        return _write_names(name)
    if isinstance(name, Fraction):
        return {"fraction": str(name)}
    if isinstance(name, float) and not math.isfinite(name):
        return {"float": str(name)}
    if name is None or isinstance(name, str | int | float):
        return name
    raise InputError(
        f"A study cannot store the name {name!r}. Use text, numbers, or tuples of them."
    )


def _read_names(names: Any) -> Any:
    if isinstance(names, dict):
        return tuple(by_rule(names))
    return None if names is None else tuple(map(_read_name, names))


def _read_name(name: Any) -> Any:
    if isinstance(name, dict):
        return Fraction(name["fraction"]) if "fraction" in name else float(name["float"])
    return _read_names(name) if isinstance(name, list) else name
