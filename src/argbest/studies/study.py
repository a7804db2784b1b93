"""A live experiment kept in a database."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self

from argbest.core.budget import Budget, to_budget
from argbest.core.pairs import Pairs
from argbest.core.problem import MAX_BATCH, Problem
from argbest.core.questions.blocks import read_over
from argbest.errors import InputError
from argbest.exact import Number, to_count
from argbest.experiment import asking, telling
from argbest.experiment.asking import Asked, Levels
from argbest.experiment.assess import assess
from argbest.experiment.experiment import Trial
from argbest.experiment.model_status import Predictions
from argbest.experiment.status import Status
from argbest.studies import creation
from argbest.studies.changes import amending, strays
from argbest.studies.changes.restarting import change_noise, move_guardrail, review
from argbest.studies.log.journal import Journal
from argbest.studies.prior import earlier, known_scores
from argbest.studies.sheets import bench, notes
from argbest.studies.sheets.export import event_records, trial_records
from argbest.studies.sheets.labels import Labels, keep_labels, read_labels
from argbest.studies.sheets.plates import to_plate
from argbest.studies.sheets.sheet import Sheet
from argbest.studies.storage import store
from argbest.studies.storage.location import Location, locate
from argbest.studies.totals import planning

Where = str | os.PathLike[str] | Location


class Study:
    """Ask what to try, tell the results, and stop with a verdict.

    Each call is one transaction: it is on disk when it returns, and changes nothing if it raises.
    Threads and processes may share a study.

    Args:
        where: An existing study: a SQLite file's path or a PostgreSQL URL.

    Examples:
        >>> with Study.create("colours.db", Problem(["red", "blue"], eps=0, noise="none")) as study:
        ...     while trial := study.ask():
        ...         study.tell(trial, {"red": 0.2, "blue": 0.6}[trial.arm])
        ...     study.status().best
        'blue'
    """

    def __init__(self, where: Where) -> None:
        self._journal = Journal(locate(where), review)
        self._names: tuple[Problem | None, dict[str, int]] = None, {}

    @classmethod
    def open(cls, where: Where) -> Self:
        """Open an existing study.

        Args:
            where: A SQLite file's path or a PostgreSQL URL.
        """
        return cls(where)

    @staticmethod
    def names(where: Where) -> list[str]:
        """List the studies in a PostgreSQL database. Open one by adding `?study=NAME` to its URL.

        Args:
            where: The database's URL. A file holds one study, named "default".

        Examples:
            >>> Study.names("postgresql://lab@server/trials")  # doctest: +SKIP
            ['doses', 'ligands']
        """
        return store.names(locate(where))

    @classmethod
    def create(
        cls,
        where: Where,
        problem: Problem,
        *,
        learner: str | None = None,
        budget: Number | None = None,
        worst: Number | None = None,
        seed: int | None = None,
        split: Any = None,
    ) -> Self:
        """Start a study that holds the whole problem. Nothing is ever overwritten.

        Args:
            where: A new SQLite file's path, or a PostgreSQL URL.
            problem: The arms, the question and what is assumed.
            learner: A learner's name; by default the recommended one.
            budget: Caps the trials, or if the problem has costs the spending, unless it is written
                as "500 trials".
            worst: What a failed trial scores. With bounded noise it defaults to the worse bound.
            seed: Of the learner's draws and the blocks' order; by default a fresh one.
            split: The shares that totals are planned to have, as `analyze` takes them.
        """
        if split is not None:
            planning.checked_split(problem, split)
        creation.create(location := locate(where), problem, learner, budget, worst, seed)
        study = cls(location)
        with study.transaction():  # Some problems have their verdict before any trial.
            if split is not None:
                planning.state_split(study._journal, split)
        return study

    @property
    def problem(self) -> Problem:
        """The stored problem, with its amendments."""
        with self._journal.reading():
            return self._journal.problem

    @property
    def labels(self) -> Labels:
        """What `label` has set: the name of the `result`, and the `units` by name."""
        with self._journal.reading():
            return read_labels(self._journal)

    def label(self, *, result: str | None = None, units: Mapping[str, str] | None = None) -> None:
        """Name the result, and give units, for the pages and their report. No number changes.

        Args:
            result: What each trial measures, such as "Yield".
            units: By the name of the result, a factor or another outcome.

        Examples:
            >>> problem = Problem(Factors({"temp": "20:80"}), eps=1, noise="none")
            >>> study = Study.create("kiln.db", problem)
            >>> study.label(result="Yield", units={"Yield": "%", "temp": "°C"})
            >>> study.labels.title(), study.labels.title("temp")
            ('Yield (%)', 'temp (°C)')
        """
        with self._journal.writing():
            keep_labels(self._journal, result, units)

    def ask(self, *, arm: Any = None, force: bool = False, fix: Levels = None) -> Trial | None:
        """Issue one new trial, as `ask_batch` does, or return None if there is none to issue.

        Args:
            arm: Register a trial of your own choice, before you measure it.
            force: Give the guarantee up, if the request would void it.
            fix: Levels that the trial must have, such as {"temp": 80}.
        """
        trials = self.ask_batch(1, arm=arm, force=force, fix=fix)
        return trials[0] if trials else None

    def ask_batch(
        self, count: int | None = None, *, arm: Any = None, force: bool = False, fix: Levels = None
    ) -> list[Trial]:
        """Issue new trials, allowing for pending ones.

        There are fewer when the study is over, the budget runs out, or nothing is worth asking
        until pending results arrive. A request that would void the guarantee is refused.

        Args:
            count: How many; by default the problem's batch, or one with `arm`.
            arm: Register trials of your own choice, before you measure them.
            force: Give the guarantee up, if the request would void it.
            fix: Levels that all these trials must have, such as {"temp": 80}.
        """
        if not isinstance(fix, Mapping | None) or (fix and arm is not None):
            raise InputError("Give `fix=` as levels by factor, and without `arm=`.")
        count = (
            None if count is None else to_count(count, "The count", most=MAX_BATCH, option="count")
        )
        with self._journal.writing():
            if arm is None:
                return asking.ask(self._journal, count, force=force, fix=fix)
            return asking.register(self._journal, self._arm(arm), count or 1, force=force)

    def ask_round(
        self, count: int | None = None, *, arm: Any = None, force: bool = False, fix: Levels = None
    ) -> Asked:
        """Do as `ask_batch`, and also say why there are fewer trials than were wanted.

        Args:
            count: How many; by default the problem's batch, or one with `arm`.
            arm: Register trials of your own choice, before you measure them.
            force: Give the guarantee up, if the request would void it.
            fix: Levels that all these trials must have, such as {"temp": 80}.

        Returns:
            The new `trials`, the study's `state`, a `note` and any `warnings`.
        """
        with self._journal.writing():
            trials = self.ask_batch(count, arm=arm, force=force, fix=fix)
            state = self._journal.evidence.state
            if self._journal.ledger.verdict is not None:
                state = assess(self._journal).ruling.answer.state
            planning.issue_shares(self._journal)
            return asking.report(self._journal, trials, count, state, fix)

    def tell(
        self,
        trial: Trial | int,
        reward: Number | Mapping[str, Any] | None = None,
        *,
        correct: bool = False,
        cost: Number | None = None,
        columns: Mapping[str, Any] | None = None,
        outcomes: Mapping[str, Number] | None = None,
    ) -> None:
        """Record a result. The same one twice is harmless.

        Args:
            trial: The trial, or its id.
            reward: A number; "failed", which scores the worst value; or "abandoned", which drops
                the trial and declares that the cause had nothing to do with its arm or result.
                "lost" is the same, but a paired trial is then not issued again. With objectives it
                may be their values by name. One that is left out may come later, or be "lost".
                "pending" means that there is no result yet.
            correct: Replace whatever was told before. With "pending", that undoes the entry. An
                empty text in `columns` then erases that cell.
            cost: What the trial really cost.
            columns: Your own cells by name, such as notes. They are kept, and exported.
            outcomes: The other objectives, and what the limits are on, by name.
        """
        with self._journal.writing():
            number = telling.trial_id(self._journal, trial)
            given = {"cost": cost, "outcomes": outcomes}
            telling.tell(self._journal, number, reward, correct=correct, **given)  # type: ignore[arg-type]
            notes.keep(self._journal, number, {} if columns is None else columns, erase=correct)

    def tell_batch(
        self,
        results: Mapping[Any, Number] | Iterable[tuple[Trial | int, Number]],
        *,
        correct: bool = False,
    ) -> None:
        """Record several results, all or nothing.

        Args:
            results: (trial, reward) pairs or a mapping, each as `tell` takes them.
            correct: Replace different results that were told before.
        """
        pairs = _pairs(results, "trial")
        with self._journal.writing():
            for trial, reward in pairs:
                number = telling.trial_id(self._journal, trial)
                telling.tell(self._journal, number, reward, correct=correct)

    def sheet(
        self,
        trials: Iterable[Trial | int] | None = None,
        *,
        plate: int | str | None = None,
        shuffle: bool = True,
    ) -> Sheet:
        """Return pending trials as a sheet to fill in. A trial keeps its order and its well.

        Args:
            trials: The trials or their ids; by default all the pending ones.
            plate: Give each a well, starting a new plate: the number of wells, such as 96; rows
                and columns, such as "4x6"; or the wells to use, such as "B2:G11".
            shuffle: Give each a random place in the run order, block by block.

        Examples:
            >>> study = Study.create("inks.db", Problem(["a", "b"], eps=0.1, noise="bernoulli"))
            >>> [row["well"] for row in study.sheet(study.ask_batch(2), plate="B2:G11").rows]
            ['B2', 'B3']
        """
        journal, wells = self._journal, None if plate is None else to_plate(plate)
        trials = None if trials is None else list(trials)
        with journal.reading():
            ids = bench.pending_ids(journal, trials)
            needs = ["order"] * bool(shuffle) + ["well"] * (wells is not None)
            if not any(bench.unplaced(journal, ids, column) for column in needs):
                return bench.bench_sheet(journal, ids)
        with journal.writing():
            bench.place(journal, ids := bench.pending_ids(journal, trials), wells, shuffle=shuffle)
            return bench.bench_sheet(journal, ids)

    def tell_sheet(
        self,
        source: Any,
        *,
        value: str = "reward",
        plate: int | None = None,
        correct: bool = False,
        **dialect: Any,
    ) -> None:
        """Record the lines of a sheet that are filled in, all or nothing. Other columns are kept.

        Lines match by id or by well, and their names must agree, even if a spreadsheet has retyped
        them. A value in a well with no trial is left out, with a warning. A sheet that carries
        another study's code is refused. A factor's cell may be changed to what was measured, which
        needs `correct` past a tenth of the factor's span.

        Args:
            source: A path, an open file or its bytes, or a data frame. It holds a list by trial
                or by well, or a plate reader's block.
            value: The column of rewards. By default it may also be headed "Result".
            plate: The number of the plate that its wells are on, if several wait for results.
            correct: Replace different results that were told before.
            **dialect: `sheet`, `header_line`, `delimiter`, `decimal` and `encoding`, as
                `read_table` takes them.

        Examples:
            >>> study = Study.create("oils.db", Problem(["a", "b"], eps=0.1, noise="bernoulli"))
            >>> trial = study.ask()
            >>> study.tell_sheet(b"id,reward,notes\\n1,0,cloudy\\n")
            >>> study.trials()[0]["notes"]
            'cloudy'
        """
        from argbest.studies.sheets.sheet_import import FilledSheet

        FilledSheet(source, value, plate, **dialect).tell(self._journal, correct=correct)

    def export(self, *, log: bool = False) -> Sheet:
        """Return `trials` as a sheet, with every column that was kept.

        Args:
            log: Give `events` instead.

        Examples:
            >>> study = Study.create("tars.db", Problem(["a", "b"], eps=0.1, noise="bernoulli"))
            >>> study.tell(study.ask(), 1, columns={"purity": 96.5})
            >>> study.export().columns
            ['id', 'arm', 'reward', 'outcome', 'evidence', 'purity']
        """
        records = self.events() if log else self.trials()
        return bench.exported(self._journal, records, log=log)

    def add_earlier(
        self,
        measurements: Iterable[tuple[Any, ...]],
        *,
        as_evidence: bool = False,
        force: bool = False,
        outcomes: Iterable[Mapping[str, Number]] = (),
        correct: bool = False,
    ) -> None:
        """Add measurements that were not asked for. Those told before are skipped.

        Args:
            measurements: (arm, reward) pairs. By default they only guide the sampling. A search
                over factors counts them, and if it has blocks, takes (arm, block, reward).
            as_evidence: Make them count. This declares that each arm's are complete and in the
                order measured, and that they decided neither the problem nor how many each arm got.
            force: Give the guarantee up, if counting them would void it.
            outcomes: For each measurement, what the problem's limits are on.
            correct: In a search over factors, replace an arm's earlier ones that differ from these.
        """
        journal, others, blocks = self._journal, list(outcomes), list[int]()
        if journal.problem.blocks and journal.evidence.counts_earlier:
            measurements, blocks = earlier.split_blocks(journal, measurements)
        given = _pairs(measurements, "arm")
        if others and len(others) != len(given):
            raise InputError(
                f"There are {len(given):,} measurements, and {len(others):,} outcomes."
            )
        with journal.writing():
            number = partial(strays.tried_arm, journal) if journal.problem.factors else self._arm
            numbered = ((number(arm), each) for arm, each in given)
            pairs = [(arm, telling.earlier_reward(journal, each, arm)) for arm, each in numbered]
            how = {"evidence": as_evidence, "force": force, "once": len(pairs) > 1}
            how["correct"] = correct
            earlier.add_earlier(journal, pairs, outcomes=others, blocks=blocks, **how)

    def add_totals(
        self, totals: Iterable[Mapping[str, Any]], *, correct: bool = False, split: Any = None
    ) -> None:
        """Add totals, after which the study asks for no single trials. Those so far still count.

        Args:
            totals: Each has its `arm`, its `trials`, and its `successes` or else its `mean` and
                `sd`. Arms are compared within a `period`, which by default is the arm's next. A
                total that is told again counts once. `cumulative` says if they are running totals.
                A limit on latency needs `latency_mean` and `latency_sd`. A covariate has
                `covariate_mean`, `covariate_sd`, and its `covariance` with the results.
            correct: Replace a different total that was told before.
            split: The planned shares, such as "old=90,new=10", from these totals' period on.
        """
        from argbest.studies.totals.adding import add_totals
        from argbest.studies.totals.total import Total

        with self._journal.writing():
            given = [totals] if isinstance(totals, Mapping) else totals
            checked = [Total.checked(total, self._journal.problem) for total in given]
            add_totals(
                self._journal, [(self._arm(t.arm), t) for t in checked], split, correct=correct
            )

    def add_known(self, scores: Any, *, correct: bool = False) -> None:
        """Add scores that are already in hand, to a study over blocks. They cost nothing.

        Args:
            scores: In any form that `Problem` takes as `known`. However they were chosen, they
                count toward their arms' totals and sharpen the predictions.
            correct: Replace those that differ from scores told before.
        """
        with self._journal.writing():
            known_scores.add_known(self._journal, scores, correct=correct)

    def amend(
        self,
        *,
        budget: Number | None = None,
        worst: Number | None = None,
        assume: str | None = None,
        over: str | None = None,
        eps: Number | None = None,
        add_arm: Any = None,
        drop_arm: Any = None,
        add_level: Any = None,
        drop_level: Any = None,
        cost: Number | None = None,
        noise: Any = None,
        outcome: Any = None,
        limit: str | Iterable[str] | None = None,
        range: str | list[str] | Mapping[str, str] | None = None,
        objective: str | Iterable[str] | None = None,
        split: Any = None,
    ) -> None:
        """Change a study that has begun.

        Args:
            budget: A new budget, which lets an exhausted study go on. "none" removes it.
            worst: What a failed trial scores.
            assume: "nothing" gives up the assumption, as after a misfit. The race then takes over,
                with every result so far.
            over: "blocks" asks about these very blocks from here on, and every score so far counts.
            eps: A new eps. This and the next four keep every result, and reopen a study that ended.
            add_arm: An arm, or a list of them. One that was dropped comes back.
            drop_arm: Likewise. The answer is then about the arms that are left.
            add_level: Such as "base=KOAc" or ("base", "KOAc", descriptors), or a list of them.
            drop_level: Likewise. Its results still inform the model.
            cost: What a trial of each new arm costs, if the study counts costs.
            noise: A new noise, as `Problem` takes it. The results so far then only guide the
                sampling, and later trials earn the guarantee. Under "factors" all go on counting.
            outcome: The new arms' known objectives, and values in columns whose limits left other
                arms out, such as {"price": 8} or ["price=8"].
            limit: A limit on an outcome, with a new value or slack, or a list of them. Each
                replaces the one on that side of its outcome, and every result is kept. If it is
                in percent, the results so far then only guide, as for a new noise.
            range: A factor's new range, such as "temp=60:140" or {"temp": "60:140"}, or several.
                Every result is kept, and any verdict is withdrawn.
            objective: One or more of the study's objectives, each with a new eps.
            split: The shares that totals were planned to have, as `analyze` takes them.
        """
        with self._journal.writing():
            if noise is not None:
                change_noise(self._journal, noise)
            if assume is not None:
                amending.give_up_assumption(self._journal, assume)
            if over is not None:
                amending.narrow(self._journal, read_over(over))
            lists = [*map(amending.as_several, (add_arm, drop_arm, add_level, drop_level))]
            options = amending.new_terms(self._journal.problem, eps, limit, objective)
            move_guardrail(self._journal, options)
            if any(lists) or options or range:
                arms, levels = (lists[0], lists[1]), (lists[2], lists[3], range)
                amending.revise(self._journal, arms, levels, options, cost, outcome)
            if str(budget).strip().lower() == "none" and budget is not None:
                asking.set_budget(self._journal, Budget(None, None))
            elif budget is not None:
                asking.set_budget(self._journal, to_budget(budget, self._journal.problem))
            if worst is not None:
                telling.set_worst(self._journal, worst)
            if split is not None:
                planning.state_split(self._journal, split)

    def status(self, *, forecast: bool = False) -> Status:
        """Say where the study stands.

        Args:
            forecast: Also simulate how many trials are left.
        """
        with self._journal.reading():
            status = assess(self._journal).status(forecast=forecast)
            return dataclasses.replace(status, _labels=read_labels(self._journal))

    def predict(self, arms: Any = (), *, file: Any = None, **dialect: Any) -> Predictions:
        """Return what the model of the factors expects at some settings, tried or not.

        Args:
            arms: A setting or a list of them, each a mapping from factors to levels or a text such
                as "temp=90,base=KOAc". Or a data frame with a column for each factor.
            file: A table of further settings, one a line.
            **dialect: How that file is written, as `read_table` takes it.

        Returns:
            In `predicted`, each `arm` with the `estimate` of its mean, an `interval` for that, a
            `trial_interval` for one more result, and the same for any other `outcomes`. The
            `statement` says whether to trust the model.

        Examples:
            >>> problem = Problem(Factors({"temp": "20:80"}), eps=1, noise="none")
            >>> study = Study.create("bake.db", problem)
            >>> study.add_earlier([({"temp": temp}, temp / 2) for temp in range(20, 81, 10)])
            >>> round(study.predict({"temp": 44}).predicted[0]["estimate"])
            22
        """
        from argbest.studies.prediction import predict

        with self._journal.supposing():
            return predict(self._journal, arms, file, dialect)

    def trials(self) -> list[dict[str, Any]]:
        """Return every trial, and then every earlier measurement, ready for a data frame."""
        with self._journal.reading():
            return trial_records(self._journal)

    def events(self, *, after: int = 0) -> list[dict[str, Any]]:
        """Return the log, corrected values included.

        Args:
            after: The number of the last event that you have seen. Only later ones are returned.
        """
        after = to_count(after, "The last event seen", least=0, option="after")
        with self._journal.store.database.lock:
            found = self._journal.events(after)
            if found and found[-1].number > self._journal.ledger.events:
                with self._journal.reading():  # The arms that they name may be new.
                    pass
            return event_records(self._journal.problem, found)

    def once(self, key: str, request: Any, action: Callable[[], Any]) -> Any:
        """Do `action` in one transaction, unless it was done before, and return its reply.

        The reply is stored with the events, so a caller that never got it can safely try again.

        Args:
            key: The caller's own name for this request.
            request: What is asked, as plain data. The same key with another request is refused.
            action: Calls this study, and returns the reply, which comes back as plain data.

        Examples:
            >>> import argbest, tempfile
            >>> problem = argbest.Problem(["a", "b"], eps=0.1, noise="bernoulli")
            >>> study = Study.create(f"{tempfile.mkdtemp()}/study.db", problem)
            >>> [study.once("plate 1", "ask", study.ask)["id"] for _ in range(2)]
            [1, 1]
        """
        return self._journal.once(key, request, action)

    def transaction(self) -> AbstractContextManager[None]:
        """Join the calls in a `with` block: all take effect or none, with no writer between."""
        return self._journal.writing()

    def copy(self, where: Where) -> None:
        """Copy the whole study, even while others write to it.

        Args:
            where: A new SQLite file's path, or a PostgreSQL URL.
        """
        store.copy(self._journal.store.location, locate(where))

    def close(self) -> None:
        """Release the database. Nothing is lost without this, and a later call reconnects."""
        self._journal.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._journal.store.location,)

    def __repr__(self) -> str:
        return f"Study({str(self._journal.store.location)!r})"

    def _arm(self, name: Any) -> int:
        """Return the number of an arm that may be tried. The study must be open for writing."""
        journal = self._journal
        if (space := journal.problem.factors) is not None:
            return journal.numbered(space.point_of(name))
        if journal.problem.pairwise:
            return Pairs(journal.arms).number(name)
        if self._names[0] is not journal.problem:
            self._names = journal.problem, {str(a): at for at, a in enumerate(journal.problem.arms)}
        if (place := self._names[1].get(str(name))) is None:
            place = amending.place_of(journal.problem, name)
        if place is None:
            raise amending.no_such_arm(name, self._names[1])
        return place


def journal_of(study: Study) -> Journal:
    """Give the package's other modules a study's inner state."""
    return study._journal


def _pairs(given: Any, first: str) -> list[tuple[Any, Any]]:
    try:
        return [(a, b) for a, b in (given.items() if isinstance(given, Mapping) else given)]
    except (TypeError, ValueError):
        raise InputError(f"Give a list of ({first}, reward) pairs.") from None
