"""Scores with a file for each model: lm-evaluation-harness's, Inspect's, or any tables alike.

A model is named by NAME=FILE, or else by its log: for the harness, by the results file of the same
date beside it, or else its folder. Another table names it in a column "model", or else by its
file's name. An Inspect task with a reducer such as max has the score "scores.NAME.max.value". A
sample with no score, or one that a run never reached, is a hole.
"""

import codecs
import glob
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from argbest.errors import InputError, listed
from argbest.files.cells import fold
from argbest.files.dialect import Dialect
from argbest.files.frames import Frame, flat_items, to_cell
from argbest.files.grid import read_grid
from argbest.files.opening import open_bytes

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MODEL = "model"

_HARNESS = re.compile(rb'\s*\{(?=.*"doc_id"\s*:).*"(doc|filter|prompt_hash)"\s*:')
_INSPECT = re.compile(rb'\s*\{\s*("version"\s*:.{0,80}"eval"\s*:|"samples"\s*:.*"scores")', re.S)
_SUMMARY = re.compile(rb'\s*\{\s*"results"\s*:\s*\{.*"alias"', re.S)
_SAMPLES = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[-\d.]+)\.jsonl.*")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_START = 2**16
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, ZstdError)


class Run(NamedTuple):
    """One file. `key` names its column of questions, if the format has one."""

    path: str
    model: str
    task: str
    key: str | None
    lines: list[dict[str, Any]]


def run_files(source: Any, asked: Mapping[str, Any], dialect: Dialect) -> list[tuple[str, str]]:
    """List each file's given name, if any, and its path. An ordinary table has none."""
    if isinstance(source, list | tuple) and all(isinstance(s, str | os.PathLike) for s in source):
        return [pair for each in source for pair in _named(each) or [("", os.fspath(each))]]
    if not isinstance(source, str | os.PathLike):
        return []
    if not os.path.isfile(source):
        parts = _named(source), *map(_named, os.fspath(source).split(","))
        return parts[0] or ([pair for part in parts[1:] for pair in part] if all(parts[1:]) else [])
    others = dialect.sheet, *map(asked.get, ("factors", "features", "scenario"))
    is_plain = asked.get("arm") in (None, MODEL) and not any(others)
    return [("", os.fspath(source))] if is_plain and _reader(source) is not _table else []


def read_runs(
    files: list[tuple[str, str]], asked: Mapping[str, Any], dialect: Dialect
) -> tuple[Frame, dict[str, Any], list[str]]:
    """Return the files' lines, the roles that go without saying, and what is left out."""
    runs: dict[tuple[str, str], Run] = {}
    for name, path in files:
        try:
            run = _reader(path)(path, dialect)
        except InputError:
            raise
        except (*_DAMAGE, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is a damaged log ({error!r}). Write it again.") from None
        run = run._replace(model=name or run.model)
        if (first := runs.setdefault((run.model, run.task), run)).path != path:
            raise InputError(
                f"{first.path} and {path} both score {run.model} on one task. Keep one, or give "
                "each a name, as in NAME=FILE,NAME=FILE."
            )
    wanted, tasks = fold(str(asked["value"])), {run.task for run in runs.values()}
    scored = {run.task for run in runs.values() if wanted in map(fold, _titles(run.lines))} or tasks
    left_out = [f"Tasks with no {asked['value']!r} are left out: {listed(sorted(tasks - scored))}."]
    lines = _joined([run for run in runs.values() if run.task in scored], len(tasks) > 1)
    titles = _titles(lines)
    roles = {**asked, "arm": asked["arm"] or (None if asked["factors"] else MODEL)}
    if len(keys := {run.key for run in runs.values()}) > 1:
        raise InputError("These files come from different tools, which number questions apart.")
    if (key := keys.pop()) is not None:
        scores = [title for title in titles if title not in (MODEL, key)]
        if not scores:
            raise InputError("These logs have no score that is a number for each question.")
        if asked["value"] is None and len(scores) != 1:
            raise InputError(f"Choose the score with `value=`: {listed(map(repr, scores), 30)}.")
        roles |= {"block": asked["block"] or key, "value": asked["value"] or scores[0]}
    frame = Frame((title, [line.get(title) for line in lines]) for title in titles)
    return frame, roles, left_out if tasks - scored else []


def _titles(lines: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(title for line in lines for title in line))


def _named(given: Any) -> list[tuple[str, str]]:
    """Read a path, a folder or a pattern, which NAME= may stand before."""
    text = os.path.expanduser(os.fspath(given))
    name, _, path = (
        ("", "", text) if os.path.exists(text) or "=" not in text else text.partition("=")
    )
    if not os.path.isdir(path):
        found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
        return [(name, each) for each in found if os.path.isfile(each)]
    every = sorted(p for p in Path(path).rglob("*") if p.is_file() and not p.name.startswith("."))
    logs = [each for each in every if _reader(each) in (_harness, _inspect)]
    if not (found := [*map(str, logs or every)]):
        raise InputError(f"The folder {path} has no files.")
    return [(name, each) for each in found]


def _reader(path: Any) -> Any:
    if not re.search(r"\.(jsonl?|eval)\b", Path(path).name.lower()):
        return _table
    with open_bytes(path) as stream:
        start = stream.read(_START).removeprefix(codecs.BOM_UTF8)
    if Path(path).suffix.lower() == ".eval" or _INSPECT.match(start):
        return _inspect
    return _harness if _HARNESS.match(start) else _summary if _SUMMARY.match(start) else _table


def _joined(runs: list[Run], has_tasks: bool) -> list[dict[str, Any]]:
    """With several tasks, a question is named by its task too."""
    lines = []
    hashes: dict[str, Any] = {}
    for run in runs:
        for line in run.lines:
            lines.append(own := {MODEL: run.model} | line)
            if run.key is None:
                continue
            own[run.key] = question = f"{run.task}/" * has_tasks + to_cell(line[run.key])
            if (seen := own.pop("doc_hash", None)) and hashes.setdefault(question, seen) != seen:
                raise InputError(
                    f"Question {question} of {run.path} is another one in the other files. Score "
                    "every model on the same test set."
                )
    return lines


def _table(path: str, dialect: Dialect) -> Run:
    grid = read_grid(path, **vars(dialect))
    titles = [MODEL if fold(title) == MODEL else title for title in grid.header]
    if len(set(titles)) < len(titles):
        raise InputError(f"Two columns of {path} have the same name. Rename one.")
    return Run(
        path, _stem(path), "", None, [dict(zip(titles, row, strict=True)) for row in grid.rows]
    )


def _summary(path: str, dialect: Dialect) -> Run:
    raise InputError(
        f"{path} has only averages. Run lm-evaluation-harness with its option log_samples, and "
        "give the folder of its samples files."
    )


def _harness(path: str, dialect: Dialect) -> Run:
    """Under several filters, a score is named as the harness does: "exact_match,strict-match"."""
    with open_bytes(path) as stream:
        records = [json.loads(line) for line in stream.read().splitlines() if line.strip()]
    has_filters = len({record.get("filter") for record in records}) > 1
    lines: dict[Any, dict[str, Any]] = {}
    for record in records:
        own = {key: record[key] for key in (MODEL, "doc_id", "doc_hash") if key in record}
        numbers = (key for key, value in record.items() if isinstance(value, int | float))
        metrics = record.get("metrics") or [k for k in numbers if k not in ("doc_id", "target")]
        scores = {
            key + f",{record.get('filter')}" * has_filters: score
            for key in metrics
            if isinstance(score := _score(record.get(key)), float)
        }
        line = lines.setdefault((record.get(MODEL), record["doc_id"]), own)
        if any(line.setdefault(key, score) != score for key, score in scores.items()):
            raise InputError(f"{path} gives question {record['doc_id']} two scores. Keep one.")
    model, task = _stem(path), ""
    if found := _SAMPLES.fullmatch(Path(path).name):
        model, task = Path(path).resolve().parent.name.replace("__", "/"), found[1]
        for summary in Path(path).parent.glob(f"*_{found[2]}.json"):
            model = _load(summary).get("model_name") or model
    return Run(path, model, task, "doc_id", list(lines.values()))


def _inspect(path: str, dialect: Dialect) -> Run:
    """A sample's epochs are averaged, unless the task reduced them in another way."""
    log = dict(_unzipped(path)) if zipfile.is_zipfile(path) else _load(path)
    if not log.get("samples"):
        raise InputError(f"{path} holds no samples, so it has no score for each question.")
    about = log.get("eval", {})
    planned = about.get("dataset", {}).get("sample_ids") or ()  # Those not reached are holes.
    found: dict[Any, dict[str, list[Any]]] = {(None, key): {} for key in planned}
    for sample in _reduced(log.get("reductions") or []) or log["samples"]:
        own = found.setdefault((sample.get(MODEL), sample["id"]), {})
        values = {name: {"value": s["value"]} for name, s in (sample.get("scores") or {}).items()}
        for title, value in flat_items(values, "scores."):
            if (score := _score(value)) is not None:
                own.setdefault(title, []).append(score)
    lines = [
        ({MODEL: model} if model else {}) | {"id": key} | {t: _average(v) for t, v in own.items()}
        for (model, key), own in found.items()
    ]
    return Run(path, about.get(MODEL) or _stem(path), about.get("task", ""), "id", lines)


def _reduced(reductions: list[Any]) -> list[dict[str, Any]]:
    """Return a sample for each reduced score, unless all are means. Other reducers get named."""
    ends = ["" if r.get("reducer") in (None, "mean") else f".{r['reducer']}" for r in reductions]
    return [
        {"id": score["sample_id"], "scores": {reduction["scorer"] + end: score}}
        for reduction, end in zip(reductions, ends, strict=True)
        if any(ends)
        for score in reduction["samples"]
    ]


def _unzipped(path: str) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())
        head = "header.json" if "header.json" in names else "_journal/start.json"
        yield "eval", _load(archive.open(head))["eval"]
        if "reductions.json" in names:
            yield "reductions", _load(archive.open("reductions.json"))
        if "summaries.json" in names:
            yield "samples", _load(archive.open("summaries.json"))
        else:  # The run did not finish.
            yield "samples", [_load(archive.open(n)) for n in names if re.match("samples/.", n)]


def _load(source: Any) -> Any:
    with open_bytes(source) as stream:
        return json.load(stream)


def _score(value: Any) -> Any:
    """Return a number, or None for a hole. Anything else stays as it is."""
    try:
        number = float(_GRADES.get(str(value), _WORDS.get(str(value).lower(), value)))
    except (TypeError, ValueError):
        return value
    return None if math.isnan(number) else number


def _average(values: list[Any]) -> Any:
    """Text stays, to be refused if it is the score that is asked for."""
    if all(isinstance(value, float) for value in values):
        return sum(values) / len(values)
    return str(values[0]) if len(values) == 1 else str(values)


def _stem(path: str) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path)).stem
