"""From a column and the analyst's judgement of it to a checked indicator."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.model import wordings
from povcard.card.question import Option, Options, Range
from povcard.core.errors import InputError, counted, examples, suggestion
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.io.cells import (
    MISSING,
    NO_WORDS,
    YES_WORDS,
    Scalar,
    key,
    numbers_of,
    stored_forms,
    tidy,
)
from povcard.io.dictionary import by_hash, dictionary_of
from povcard.scoring.matching import Key, ValueLabels, numbers_in_labels
from povcard.stats.arrays import Bools, Ints, narrowed
from povcard.survey.free_text import free_text
from povcard.survey.indicator import BLANK, MISSING_CODE, NO_RUNG, Indicator, seen_options
from povcard.survey.indicator_spec import OWN, IndicatorSpec
from povcard.survey.multiple import refuse_combinations
from povcard.survey.ranges import codes_in_range, credible_range, refuse_codes
from povcard.survey.table import HouseholdTable


def read_indicator(
    table: HouseholdTable,
    rows: Ints,
    name: str,
    judgement: IndicatorSpec,
    remedy: str = "",
    is_question: bool = True,
) -> Indicator:
    """The indicator for these rows, in their order. `remedy` is for a value that it refuses.

    A question's rare free text is read as missing, where a mere grouping keeps every value.
    """
    header = table.headers([name])[name]
    labels = table.value_labels.get(header, {})
    reader = _Reader(table, rows, table.column(name).gather(rows), judgement, labels, remedy)
    indicator = reader.number() if judgement.kind == "number" else reader.categories(is_question)
    return replace(
        indicator,
        codes=narrowed(indicator.codes),
        label=judgement.label or table.labels.get(header) or None,
        missing_codes=(*reader.missing_codes, *indicator.missing_codes),
        is_size=name == table.study.survey.size,
    )


@dataclass(frozen=True)
class _Reader:
    table: HouseholdTable
    rows: Ints
    column: pl.Series
    judgement: IndicatorSpec
    labels: ValueLabels
    remedy: str

    @property
    def missing_codes(self) -> tuple[Scalar, ...]:
        """As declared, and the codes of any that are declared by their label."""
        declared = {key(code): tidy(code) for code in self.judgement.missing_codes}
        by_label = {key(code): code for code, text in self.labels.items() if key(text) in declared}
        return tuple((declared | by_label).values())

    @property
    def missing(self) -> set[Key]:
        return set(map(key, (*self.missing_codes, MISSING)))

    def number(self) -> Indicator:
        name, declared = self.column.name, self.judgement.blank
        if fault := numbers_in_labels(self.labels):
            raise self._error(f'{fault} Or use kind = "ordered".')
        values = numbers_of(self.column).to_numpy()
        given = np.isfinite(values) & ~np.isin(values, self._missing_numbers())
        codes = np.full(len(values), MISSING_CODE, np.int32)
        if not given.all():
            codes[~given] = self._codes(self.column.filter(~given), {})
            self._refuse(~given & (codes >= 0), "is not a number")
        extra = [] if declared in (None, OWN) else [float(key(declared or 0))]
        numbers, inverse = np.unique(np.append(values[given], extra), return_inverse=True)
        codes[given] = inverse[: given.sum()]
        blank_means = int(inverse[-1]) if extra else None
        allowed = self._allowed(np.unique(values[given]).tolist(), extra)
        inferred = not (self.judgement.range or self.judgement.is_derived)
        unlikely = (
            codes_in_range(np.append(values[given], extra), allowed) if allowed and inferred else ()
        )
        known = {*self.missing, *self.judgement.real_values}
        return Indicator(
            name,
            self.judgement,
            codes,
            numbers=numbers,
            blank_means=blank_means,
            allowed=allowed,
            missing_codes=tuple(code for code in unlikely if code not in known),
        )

    def _allowed(self, seen: list[float], blank: list[float]) -> Range | None:
        if not seen:
            return None
        judgement, where = self.judgement, f"{self.table.name}: column {self.column.name!r}"
        # A derived number is no code: its sources were looked at for those.
        real = seen if judgement.is_derived else judgement.real_values
        refuse_codes(seen, self.labels, real, judgement.range, where)
        ends = sorted({*seen, *blank, *map(math.ceil, judgement.cuts[-1:])})
        allowed = credible_range(ends, judgement.range)
        is_size = self.column.name == self.table.study.survey.size and seen[0] >= 1
        least = max(allowed.least or 0, 1) if is_size else allowed.least
        return allowed.model_copy(update={"least": least, "also": judgement.real_values})

    def categories(self, is_question: bool) -> Indicator:
        if self.column.n_unique() > MAX_DISTINCT_ANSWERS:
            raise self._error(
                f"has {self.column.n_unique():,} different answers, and the limit is "
                f'{MAX_DISTINCT_ANSWERS:,}. If it is a count or an amount, use kind = "number".'
            )
        withheld = self._free_text() if is_question else set()
        found = seen_options(self.column, self.labels, self.missing | withheld)
        if is_question and self.judgement.kind == "choice" and not self.judgement.is_derived:
            texts = [str(each.code) for each in found if not each.label]
            refuse_combinations(self.table, self.column.name, texts)
        if self.judgement.kind == "yes_no":
            options, index_of = self._yes_no(found)
        else:
            options = self._ordered(found) if self.judgement.kind == "ordered" else self._all(found)
            index_of = {key(option.code): index for index, option in enumerate(options)}
        codes = self._codes(self.column, index_of | dict.fromkeys(withheld, MISSING_CODE))
        self._refuse(codes >= len(options), self._unlisted())
        blank = self.judgement.blank
        return Indicator(
            self.column.name,
            self.judgement,
            codes,
            options=self._reworded(options),
            groups=self._groups(options, codes),
            blank_means=None if blank in (None, OWN) else self._index(blank, options, "blank"),
            not_accepted=tuple(each for each in found if key(each.code) not in index_of),
            has_free_text=bool(withheld),
            notes=self._respelled(codes),
        )

    def _free_text(self) -> set[Key]:
        judgement = self.judgement
        if judgement.kind != "choice":  # The other kinds take only the answers that are listed.
            return set()
        named = [*judgement.labels, *(value for group in judgement.groups for value in group)]
        named += [*filter(None, [judgement.blank]), *self.missing]
        words = re.findall("'([^']*)'", judgement.expression or "")
        return free_text(self.column, self.labels, set(map(key, (*named, *words))))

    def _codes(self, column: pl.Series, index_of: dict[Key, int]) -> Ints:
        """A value that is not listed gets a code past every option."""
        known = index_of | dict.fromkeys(self.missing, MISSING_CODE) | {"": BLANK}
        dictionary = dictionary_of(column) or by_hash(column)
        keys = ("" if value is None else key(value) for value in dictionary.values)
        codes = np.array([known.get(each, MAX_DISTINCT_ANSWERS * 9) for each in keys], np.int32)
        return codes.take(dictionary.positions)

    def _missing_numbers(self) -> list[float]:
        return [form for e in self.missing if isinstance(e, float) for form in stored_forms(e)]

    def _all(self, found: Options) -> Options:
        """With an answer that the study names but nobody gave, such as what a blank means."""
        blank = self.judgement.blank
        if blank is None or blank == OWN or _matching(blank, found):
            return found
        return (*found, Option(code=tidy(blank)))

    def _ordered(self, found: Options) -> Options:
        judgement = self.judgement
        order = (NO_RUNG, *judgement.ladder) if judgement.ladder else judgement.order
        if not order and all(isinstance(key(each.code), float) for each in self._all(found)):
            return tuple(sorted(self._all(found), key=lambda option: float(option.code)))
        order = order or self.table.orders.get(self.table.find(self.column.name) or "", ())
        order = order or tuple(value for group in judgement.groups for value in group)
        if not order and len(found) > 1:
            raise self._error(
                f"holds text ({examples(each.code for each in found)}), which has no order of its "
                'own. List the answers in `order`, or use kind = "choice".'
            )
        listed = [_matching(value, found) or [Option(code=tidy(value))] for value in order]
        return tuple({key(each.code): each for same in listed for each in same}.values()) or found

    def _yes_no(self, found: Options) -> tuple[Options, dict[Key, int]]:
        """No and yes, and which of them each value is."""
        sides = {key(each.code): side_of(each) for each in found}
        seen = set(map(key, self.column.drop_nulls().unique())) & sides.keys()
        if self.judgement.yes is not None:
            yes = {key(each.code) for each in _matching(self.judgement.yes, found)}
            others = seen - yes
            sides = dict.fromkeys(yes, 1) | dict.fromkeys(others, 0 if len(others) == 1 else None)
        elif len(seen) == 1 and sides[min(seen)] is None:
            sides = {min(seen): 0}  # a constant, which is set aside later
        index_of = {code: side for code, side in sides.items() if side is not None}
        options = [Option(code=side) for side in (0, 1)]
        for option in found:
            side = index_of.get(key(option.code))
            if side is not None and (option.label or side_of(option) != side):
                options[side] = option
        if key(options[0].code) == key(options[1].code):
            options = [
                each if each.label else Option(code=("no", "yes")[at])
                for at, each in enumerate(options)
            ]
        return tuple(options), index_of

    def _unlisted(self) -> str:
        if self.judgement.kind == "yes_no":
            return "is neither yes nor no"
        return "has an answer that `order` does not list"

    def _index(self, value: Scalar, options: Options, what: str) -> int:
        return self._indices(value, options, what)[0]

    def _indices(self, value: Scalar | None, options: Options, what: str) -> list[int]:
        matches = [options.index(each) for each in _matching(value, options)]
        if not matches and self.judgement.kind == "yes_no":
            matches = [each for each in [side_of(Option(code=str(value)))] if each is not None]
        if not matches:
            names = [text for each in options for text in wordings(each.label) or [str(each.code)]]
            hint = suggestion(str(value), names) or f" Its answers are {examples(names, 10)}."
            raise self._error(f"has no answer {value!r}, which `{what}` names.{hint}")
        return matches

    def _groups(self, options: Options, codes: Ints) -> tuple[tuple[int, ...], ...]:
        """Answers that no group lists stay apart where there is an order, else form one group."""
        if not self.judgement.groups:
            return ()
        groups = [
            tuple(sorted(at for value in group for at in self._indices(value, options, "groups")))
            for group in self.judgement.groups
        ]
        listed = [index for group in groups for index in group]
        if len(set(listed)) < len(listed):
            raise self._error("has an answer in two `groups`, once by code and once by label.")
        rest = [index for index in np.unique(codes[codes >= 0]).tolist() if index not in listed]
        if self.judgement.kind == "choice":
            return (*groups, tuple(rest)) if rest else tuple(groups)
        if any(group[-1] - group[0] >= len(group) for group in groups):
            raise self._error("is ordered, so each of its `groups` must be neighbours in `order`.")
        return tuple(sorted([*groups, *((index,) for index in rest)]))

    def _reworded(self, options: Options) -> Options:
        reworded = list(options)
        for value, wording in self.judgement.labels.items():
            for index in self._indices(value, options, "labels"):
                reworded[index] = options[index].model_copy(update={"printed": wording})
        return tuple(reworded)

    def _respelled(self, codes: Ints) -> tuple[str, ...]:
        if self.column.dtype != pl.String:
            return ()
        extra = self.column.filter(codes >= 0).n_unique() - len(np.unique(codes[codes >= 0]))
        note = f"{self.column.name}: {counted(extra, 'further spelling')} of its answers merged."
        return (note,) if extra else ()

    def _refuse(self, bad: Bools, problem: str) -> None:
        if bad.any():
            in_file = np.zeros(self.table.height, bool)
            in_file[self.rows[bad]] = True
            remedy = "Correct it, or list it in `missing_codes`."
            if self.judgement.kind == "yes_no":
                remedy += " If the codes are 1 and 2, say which is yes: `yes = 1`."
            column = self.table.column(self.column.name)
            raise self.table.fault(column, in_file, problem, self.remedy or remedy)

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.table.name}: column {self.column.name!r} {problem}")


def _matching(value: Scalar | None, options: Options) -> list[Option]:
    """The option with this code; else all with this label."""
    wanted = key("" if value is None else value)
    by_code = [each for each in options if key(each.code) == wanted]
    return by_code or [each for each in options if wanted in map(key, wordings(each.label))]


def side_of(option: Option) -> int | None:
    """1 for yes and 0 for no: by the label's words, such as "2. No", or else by the code."""
    said = [str(key(text)).lstrip("0123456789.:=)- ") for text in wordings(option.label)]
    for word in (*said, key(option.code)):
        if word in (*YES_WORDS, 1) or word in (*NO_WORDS, 0):
            return int(word in (*YES_WORDS, 1))
    return None
