"""Each option once. Flags, the API's bodies, the pages' labels and stored keys come from here."""

from typing import Literal, NamedTuple

Kind = Literal[
    "text", "texts", "number", "count", "switch", "columns", "arm", "arms", "noises", "list", "real"
]


class Option(NamedTuple):
    """What a keyword takes, what a page calls it, and what it does.

    `metavar` stands for its value in `--help`, and `flag` is given where the keyword does not say.
    """

    kind: Kind
    label: str
    help: str
    metavar: str | None = None
    flag: str | None = None


Group = dict[str, Option]


def unlabelled(
    kind: Kind, help: str, metavar: str | None = None, flag: str | None = None
) -> Option:
    """Return an option that no page has a field for."""
    return Option(kind, "", help, metavar, flag)


PROBLEM: Group = {
    "eps": Option(
        "number",
        "How close is good enough",
        "How far from the best is good enough, in the results' units or such as 5%.",
    ),
    "delta": Option(
        "number", "How sure", "The chance of a wrong answer that you accept [default: 0.05]."
    ),
    "noise": Option(
        "noises",
        "How much do repeats vary",
        "How repeats of one trial vary: none (exact), bernoulli (0 or 1), bounded:LO:HI, "
        "gaussian:SD, gaussian (sd unknown), gaussian-equal (one unknown sd for all), variance:V "
        "or unknown (any shape). For each further outcome, repeat it as NAME=NOISE.",
        "NOISE",
    ),
    "assume": Option(
        "text",
        "How the new case relates to these",
        "What is known of the true means: nothing, table (they are one of its rows), history "
        "(they are like its rows), factors, linear, lipschitz:L or unimodal.",
        "KIND",
    ),
    "minimize": Option("switch", "Lower is better", "Smaller results are better."),
    "tolerance": Option(
        "number",
        "Tolerance",
        "How far any true mean may lie from the row or shape that is assumed.",
    ),
    "batch": Option(
        "count", "How many at a time", "How many trials you run at a time [default: 1]."
    ),
    "per_round": Option(
        "texts",
        "Same for a whole round",
        "A factor that must have one level for a whole round, such as an oven's temperature. May "
        "be repeated.",
        "FACTOR",
    ),
    "intercept": Option(
        "switch",
        "Constant term",
        "Whether the linear model has a constant term [default: it has].",
        flag="--intercept/--no-intercept",
    ),
    "cell_noise": Option(
        "number",
        "Error of the past results",
        "The sd of the error in a table of past results, or 0 if they are exact [default: from "
        "the replicates, or else that of one trial].",
        "SD",
    ),
}
"""Arguments of `Problem` that say how trials behave, and how good an answer must be."""

QUESTION: Group = {
    "objective": Option(
        "texts",
        "Objectives",
        "An outcome, its direction or target, and its eps: yield:max:3, price:min:0.5 or "
        "viscosity:1500:30. Repeat it to ask for the Pareto front.",
        "NAME:AIM:EPS",
    ),
    "median": Option("switch", "Compare medians", "Compare medians, which needs no --noise."),
    "over": Option(
        "text",
        "Only these blocks matter",
        "Ask about these very blocks, such as a fixed test set, and not about others like them.",
        "blocks",
    ),
    "pairwise": Option(
        "switch",
        "Compare two at a time",
        "Each trial is a vote between two options. For a file of votes, add --arm LEFT,RIGHT "
        "--value WINNER.",
    ),
    "top": Option("number", "A shortlist", "Ask for a shortlist of the best K options.", "K"),
    "top_share": Option(
        "number",
        "One of the best few",
        "Ask for any option within eps of the best share Q, such as 0.05 for the best 5%.",
        "Q",
    ),
    "control": Option("arm", "Better than a control", "Ask whether any option beats this one."),
    "above": Option("number", "Above a threshold", "Ask which options average more than V.", "V"),
    "limit": Option(
        "texts",
        "Limits",
        "Consider only the options that meet a limit, such as 'purity>=95', or 'purity>=95+-0.5' "
        "to allow a near miss. Factors may be summed: 'a+b+c=100'. Against a control: "
        "'latency<=+2%'. May be repeated.",
        "'COL>=V'",
    ),
}
"""Arguments of `Problem` that say what is asked."""

DIALECT: Group = {
    "sheet": Option(
        "text",
        "Sheet of the workbook",
        "A workbook's sheet, by name or number, or the key of a list in JSON.",
        "NAME",
    ),
    "header_line": Option(
        "count", "Line of the header", "The header's line number, or 0 for none.", "N"
    ),
    "delimiter": Option(
        "text",
        "Cells are split by",
        "Between cells: comma, semicolon, tab, pipe, space or a character.",
        "CHAR",
    ),
    "decimal": Option("text", "Decimal mark", "The decimal mark: point or comma.", "MARK"),
    "encoding": Option("text", "Text encoding", "The file's encoding, such as shift-jis.", "NAME"),
}
"""Arguments of `read_table` that say how a file is written."""

LAYOUT: Group = {
    "scenario": Option(
        "columns", "Past case column", "The columns that name each scenario, such as a past case."
    ),
    "arm": Option(
        "columns", "Option column", "With a line per trial: the columns that name the option."
    ),
    "value": Option(
        "text", "Result column", "With a line per trial: the column of results.", "COL"
    ),
    "features": Option(
        "columns",
        "Columns of numbers that describe an option",
        "With a line per trial: numeric columns that describe the option.",
    ),
    "factors": Option(
        "columns", "Factor columns", "The columns that hold factors, such as temp,base."
    ),
    "block": Option(
        "text",
        "Block column",
        "The column that pairs the trials, such as the question, site or seed.",
        "COL",
    ),
    "cost": Option("text", "Cost of a trial", "Long file: the column of a trial's cost.", "COL"),
    "group": Option(
        "columns",
        "Group column",
        "Columns that group related scenarios, which are held out together.",
    ),
    "ignore": Option("columns", "Left out", "With a column per option: columns to leave out."),
    "transposed": Option(
        "switch", "Each line is an option", "Each line is an option, and each column a scenario."
    ),
    "row_names": Option(
        "switch",
        "The first column holds names",
        "With a column per option: whether each line starts with a name.",
        flag="--row-names/--no-row-names",
    ),
    "skip_unnamed": Option(
        "switch",
        "Leave out lines with no name",
        "Leave out lines whose scenario, option or block is empty.",
    ),
}
"""Arguments of `read_table` that say which columns are what."""

SOURCE: Group = {
    "factor": Option(
        "texts",
        "Factors",
        "A factor to vary, in place of a SOURCE. Give levels (base=a,b,c), a range (temp=60:120), "
        "a range with a step (temp=60:120:5), whole numbers (n=1..8) or a log scale "
        "(rate=1e-4:1:log). Repeat it for each factor.",
        "NAME=LEVELS",
    ),
    "describe": Option(
        "texts",
        "Descriptors",
        "A file with a line of numbers for each level of a factor.",
        "FACTOR=FILE",
    ),
    "exclude": Option(
        "texts",
        "Combinations to avoid",
        "Combinations never to try, as in solvent=water,temp=100:150. May be repeated.",
        "RULE",
    ),
    "only_if": Option(
        "texts",
        "Conditional factors",
        "A factor exists only at some levels of another, as in degree:kernel=poly.",
        "FACTOR:OTHER=LEVELS",
    ),
    "cost": LAYOUT["cost"]._replace(
        help="What a trial costs: a column of SOURCE, a file of costs by option or by option "
        "and block, or a number for each option, as in 1,8."
    ),
    "known": Option(
        "text", "Known scores", "With --over blocks: scores that you already have.", "FILE"
    ),
}
"""What the command line adds to a source. These may name files, so the server takes none."""

AMENDMENT: Group = {
    "assume": PROBLEM["assume"]._replace(
        help="Give 'nothing' to drop the assumption, and go on with every result."
    ),
    "over": QUESTION["over"]._replace(
        help="Ask about these very blocks, and go on with every score."
    ),
    "eps": PROBLEM["eps"]._replace(help="Change how far from the best is good enough."),
    "objective": QUESTION["objective"]._replace(help="Give an objective again, with a new eps."),
    "limit": QUESTION["limit"]._replace(
        help="Move a limit on an outcome, or change its slack, as in 'purity>=95+-0.5'."
    ),
    "noise": PROBLEM["noise"]._replace(
        help="State a new noise. The results so far then guide the search, and as a rule no "
        "longer count as evidence."
    ),
    "add_arm": Option("arms", "Add an option", "Add an option with this name."),
    "drop_arm": Option("arms", "Drop an option", "Stop trying this option."),
    "add_level": Option("texts", "Add a level", "Add a level of a factor.", "FACTOR=LEVEL"),
    "drop_level": Option("texts", "Drop a level", "Drop a level of a factor.", "FACTOR=LEVEL"),
    "range": Option("texts", "A new range", "Widen or narrow a factor's range.", "FACTOR=LO:HI"),
    "cost": Option("number", "Cost of a trial", "What a trial of the added option costs."),
    "outcome": Option(
        "texts",
        "What is known of it",
        "The added option's value in a known objective, or in a column with a limit.",
        "NAME=VALUE",
    ),
    "budget": Option(
        "number",
        "Budget",
        "The most trials to ask for in all. With costs, the most to spend, or 'N trials'.",
        "N",
    ),
    "worst": Option(
        "number",
        "Score of a failed trial",
        "What a failed trial scores [default: the worse bound of the noise].",
    ),
    "split": Option(
        "texts",
        "Planned split",
        "An A/B test's planned shares. For a ramp, repeat it with each later stage's first "
        "period, as in old=50,new=50@2026-03-05.",
        "A=50,B=50",
    ),
}
"""The arguments of `Study.amend`."""

TOTALS: Group = {
    "successes": unlabelled("text", "How many trials succeeded, or that column.", "S"),
    "trials": unlabelled(
        "text", "How many trials there were, or that column.", "N", "--trials --count"
    ),
    "mean": unlabelled("text", "The trials' average, or that column.", "M"),
    "sd": unlabelled("text", "The trials' sd, or that column.", "SD"),
    "period": unlabelled(
        "text",
        "The period, such as a day, or that column. Options are compared within periods.",
        "NAME",
    ),
    "cumulative": unlabelled(
        "switch",
        "Whether each total holds all trials so far, or only its own period's. A study remembers "
        "this.",
        flag="--cumulative/--no-cumulative",
    ),
    "covariate": unlabelled(
        "text",
        "The column of a value from before the assignment, which narrows the intervals (CUPED). "
        "Totals need the columns COL_mean, COL_sd and covariance.",
        "COL",
    ),
    "totals": unlabelled("switch", "The file holds totals, in columns named like these flags."),
}
"""The parts of a total, or the columns that hold them."""

ANALYSIS: Group = {
    "final": Option(
        "switch",
        "The results are complete",
        "The results are complete, and their number was set beforehand. This gives the narrower "
        "bounds of a fixed-sample analysis.",
    ),
}
"""Arguments of `analyze` that say how the results were collected."""

USERS: Group = {
    "user": unlabelled(
        "text",
        "The column of users, each of whom counts as one trial, or 'none' [default: one named "
        "like user_id].",
        "COL",
    ),
    "per_user": unlabelled(
        "text",
        "Combine a user's lines by mean, sum or max [default: sum for amounts such as revenue, "
        "and else mean].",
        "HOW",
    ),
}
"""Arguments of `analyze` that say which lines are one trial."""

WORKERS: Group = {
    "seed": unlabelled("count", "The seed of all random draws [default: 0]."),
    "threads": unlabelled("count", "How many threads to use [default: all cores]."),
    "cluster": unlabelled("text", "Run on the workers of this Dask scheduler.", "ADDRESS"),
}
"""Arguments of whatever runs many times over."""

SIMULATION: Group = {
    "runs": unlabelled(
        "count", "How many runs in all, shared among the scenarios [default: 1000]."
    ),
    "learner": unlabelled(
        "texts", "A method to run, such as race. Repeat it to compare several.", "NAME"
    ),
    "max_pulls": unlabelled(
        "count", "Cut a run off at this many trials, and count it as unfinished."
    ),
    "law": unlabelled(
        "text",
        "The distribution of simulated results: binary, gaussian, student, poisson, geometric, "
        "spikes, pareto, or replay of the file's own. It may take settings, as in gaussian,sd=2 "
        "[default: by the noise].",
        "NAME",
    ),
} | WORKERS
"""Arguments of `simulate`, `backtest` and `sweep`."""

OPTIONS: Group = ANALYSIS | AMENDMENT | SOURCE | LAYOUT | DIALECT | QUESTION | PROBLEM
