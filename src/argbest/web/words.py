"""How the pages word a message's references: as their own fields, buttons and tabs."""

from collections.abc import Iterable

from argbest.messages import Message, Reference, worded
from argbest.schema import OPTIONS

LABELS = {keyword: option.label for keyword, option in OPTIONS.items()} | {
    "arms": "Options",
    "learner": "Method",
    "plate": "Plate number",
    "blocks": "Blocks",
    "eps": "Margin",
    "factors": "Factor column",
    "features": "Describes the option",
    "objective": "Outcomes",
    "more_blocks": "Blocks",
    "period": "Period column",
    "user": "User column",
    "per_user": "A user's result is",
    "covariate": "From before the test",
    "mean": "Average",
    "sd": "Standard deviation",
    "base_rate": "The control's average",
    "traffic": "New users a day",
    "start": "Go on from here",
}
"""What the page calls each of the library's options."""

PLACES = {
    "assume='factors'": "a search over factors",
    "assume='history'": "“A new case like these”",
    "assume='nothing'": "“Assume nothing”",
    "assume='table'": "“It is one of these”",
    "over='blocks'": "“Only these blocks matter”",
    "noise='gaussian:SD'": "“By a known amount”",
    "noise='gaussian'": "“In a bell shape, by an unknown amount”",
    "noise='bernoulli'": "“Each is a yes or a no”",
    "noise='bounded:LO:HI'": "“Anywhere on a fixed scale”",
    "noise='bounded:0:1'": "“Anywhere on a fixed scale”, from 0 to 1",
    "noise='none'": "“Hardly at all”",
    "noise='unknown'": "“I do not know”",
    "row_names=False": "the first column the role “An option”",
    "row_names=True": "the first column the role “Past case column”",
    "header_line=0": "“No header”",
    "correct=True": "a correction under Results",
    "cumulative=True": "“Running totals”",
    "cumulative=False": "“This period alone”",
    "force=True": "the force flag of the ask command",
    "outcomes=": "its column of the grid or the sheet",
    "describe={NAME: FILE}": "them with the amend command",
    "Factors": "“Factors”",
    "read_table(outcomes=...)": "“Limits” on a long sheet",
    "plan": "a plan",
    "to_dict": "the API",
    "Study.create": "“New study”",
    "Study.open": "from the list of studies",
    "study.amend": "{option} under Changes",
    "study.amend(limit=...)": "the outcome's limit under Changes",
    "study.amend(noise=...) or find(resume=...)": "“How much do repeats vary” under Changes",
    "study.ask": "“More trials”",
    "study.ask()": "round",
    "study.status": "this study's page",
    "study.sheet": "the tab Trials",
    "study.tell(id, 'abandoned')": "“Do it again”",
    "study.add_earlier": "the tell command",
    "study.add_known": "the tell command",
}
"""By a reference's whole code, or else by its call. An option with no entry is its label."""


def label(option: str) -> str:
    """Name an option as the page does."""
    return f"“{LABELS.get(option, option.replace('_', ' ').capitalize())}”"


def spell(reference: Reference) -> str | None:
    """Word one reference."""
    setting = PLACES.get(f"{reference.keyword}={reference.value!r}")
    option = setting or reference.valued(label(reference.keyword))
    if words := PLACES.get(reference.code) or PLACES.get(reference.call):
        return words.format(option=option)
    return None if reference.call else option


def for_pages(message: str, names: Iterable[object] = ()) -> str:
    """Return a message with a page's advice, and these names as they are."""
    if isinstance(message, Message) and message.fields.get("kind") == "arm":
        message = Message.of(message.template, **message.fields | {"kind": "option"})
    return worded(message, spell, names)
