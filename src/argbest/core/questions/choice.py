"""Which question a problem's options ask, and which of a question's parts combine."""

from collections.abc import Mapping
from typing import Any

from argbest.core.limit import Limit
from argbest.core.noise import Noise
from argbest.core.question import SPELLED, BestArm, Question
from argbest.core.questions.blocks import BestOverBlocks, over_blocks
from argbest.core.questions.front import Front
from argbest.core.questions.limits import Limited
from argbest.core.questions.median import BestMedian
from argbest.core.questions.pairwise import by_votes
from argbest.core.questions.relative import RelativeBest
from argbest.core.questions.sets import Above, Control, Top
from argbest.core.questions.share import TopShare
from argbest.core.setting import Setting
from argbest.errors import InputError, about, unknown
from argbest.exact import to_count, to_float, to_fraction
from argbest.options import from_spelling
from argbest.schema import QUESTION

OPTIONS = (*(key for key in QUESTION if key not in ("median", "over", "objective")), "question")
"""The arguments of `Problem` that ask for something other than the best arm."""

LIMIT, PERCENT, MEDIAN, OVER = PARTS = (
    "`limit=`",
    "an `eps=` in percent",
    "`median=True`",
    "`over=`",
)
SUPPORTED: Mapping[str, tuple[tuple[str, ...], ...]] = {
    "best": ((LIMIT, PERCENT), (MEDIAN, PERCENT), (OVER,)),
    "top": ((LIMIT, PERCENT), (OVER,)),
    "control": ((LIMIT, PERCENT), (OVER,)),
    "above": ((LIMIT, PERCENT), (OVER,)),
    "objective": ((LIMIT,), (OVER,)),
    "top_share": ((),),
    "question": ((LIMIT, PERCENT),),
    "pairwise": ((),),
}
"""By what is selected: the sets of parts that can be used together. So can any fewer of them."""


def asked_question(
    problem: Setting,
    limits: tuple[Limit, ...],
    noises: Mapping[str, Noise],
    reward: str | None,
    **given: Any,
) -> Question:
    """Return the question, or refuse options that do not combine.

    A lone objective that is measured and has no target only names the reward.
    """
    asked = {key: value for key, value in given.items() if value is not None}
    if reward and [(own.name, own.target) for own in given["objective"]] != [(reward, None)]:
        asked["objective"] = Front(given["objective"], noises, reward)
    else:
        del asked["objective"]
    uses = zip(PARTS, (limits, problem.relative_eps, problem.median, problem.over), strict=True)
    parts = [part for part, used in uses if used]
    if problem.pairwise:
        _require_supported(["pairwise", *sorted(asked.keys() - {"top", "control"})], parts)
    _require_supported(list(asked), parts)
    if asked:
        with about(key := next(iter(asked))):
            selection = _selection(problem, key, asked[key])
        selection = over_blocks(selection) if problem.over else selection
    elif problem.over:
        selection = BestOverBlocks()
    elif problem.median:
        selection = BestMedian(problem.relative_eps)
    else:
        selection = RelativeBest(problem.relative_eps) if problem.relative_eps else BestArm()
    selection = by_votes(selection) if problem.pairwise else selection
    return Limited(selection, limits, noises, reward) if limits else selection


def _require_supported(selections: list[str], parts: list[str]) -> None:
    options = ["`pairwise=True`" if key == "pairwise" else f"`{key}=`" for key in selections]
    if len(options) > 1:
        raise InputError(f"{options[0]} cannot be combined with {options[1]}. Ask one question.")
    sets = SUPPORTED[selections[0] if selections else "best"]
    for at, part in enumerate(parts):
        if not any(set(parts[: at + 1]) <= set(each) for each in sets):
            other = parts[0] if any(part in each for each in sets) else options[0]
            fix = "Ask one question."
            if {other, part} == {PERCENT, OVER}:
                fix = "Write it in the scores' own units, such as `eps=0.01`."
            if part == PERCENT and selections == ["pairwise"]:
                fix = "Write it as a margin on the win rate, such as `eps=0.02` for 52%."
            raise InputError(f"{part} cannot be combined with {other}. {fix}")


def _selection(problem: Setting, key: str, value: Any) -> Question:
    match key:
        case "top":
            return Top(to_count(value, "`top=`"))
        case "top_share":
            return TopShare(to_fraction(value, "`top_share=`"))
        case "above":
            return Above(-1 if problem.minimize else 1, to_float(value, "`above=`"))
        case "control":
            return _control(problem, value)
    return value if isinstance(value, Question) else from_spelling("question", value, SPELLED)


def _control(problem: Setting, name: Any) -> Control:
    if not problem.is_listed:
        raise InputError("`control=` needs a table or a list of options.")
    if (space := problem.factors) is not None:
        name = space.arm_at(space.point_of(name))
    names = [str(arm) for arm in problem.arms]
    if str(name) in names:
        return Control(str(name), names.index(str(name)))
    if isinstance(name, int | float) and name in problem.arms:
        return Control(names[place := problem.arms.index(name)], place)
    raise unknown("arm", name, names)
