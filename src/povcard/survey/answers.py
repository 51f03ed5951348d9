"""Read a column as the indicator that its entry in the study describes, and check its answers."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.model import wordings
from povcard.card.values import Option, Options, Range
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.core.messages import Note
from povcard.io.cells import MISSING, NO_WORDS, YES_WORDS, Scalar, key, numbers_of, stored_value
from povcard.io.dictionary import dictionary_encode, encode_by_hash
from povcard.scoring.matching import Key, ValueLabels, numbers_in_labels
from povcard.stats.arrays import Bools, Ints, narrowed
from povcard.survey.free_text import free_text
from povcard.survey.indicator import BLANK, MISSING_CODE, NO_RUNG, Indicator, observed_options
from povcard.survey.indicator_spec import OWN, IndicatorSpec
from povcard.survey.multiple import refuse_combinations
from povcard.survey.ranges import codes_in_range, credible_range, refuse_codes, stored_numbers
from povcard.survey.table import HouseholdTable

_UNLISTED = MAX_DISTINCT_ANSWERS * 9  # A code that is past every option's.


def read_indicator(
    table: HouseholdTable,
    rows: Ints,
    name: str,
    spec: IndicatorSpec,
    remedy: Note | None = None,
    is_question: bool = True,
) -> Indicator:
    """Return the indicator for these rows, in their order.

    `remedy` replaces the usual advice about a refused value. A question's rare free text is read
    as missing, whereas a column that only groups households keeps every value.
    """
    header = table.headers([name])[name]
    column = table.column(name).gather(rows)
    reader = _Reader(table, rows, name, column, spec, table.value_labels_of(name), remedy)
    indicator = reader.read_number() if spec.kind == "number" else reader.read_options(is_question)
    return replace(
        indicator,
        codes=narrowed(indicator.codes),
        label=spec.label or table.labels.get(header) or None,
        missing_codes=(*reader.missing_codes, *indicator.missing_codes),
        is_size=name == table.study.survey.size,
    )


@dataclass(frozen=True)
class _Reader:
    """One column of the rows in use, with all that is needed to read it."""

    table: HouseholdTable
    rows: Ints
    name: str
    column: pl.Series
    spec: IndicatorSpec
    labels: ValueLabels
    remedy: Note | None

    @property
    def missing_codes(self) -> tuple[Scalar, ...]:
        """Return the declared missing codes, and the code behind any that is declared by label."""
        declared = {key(code): stored_value(code) for code in self.spec.missing_codes}
        by_label = {key(code): code for code, text in self.labels.items() if key(text) in declared}
        return tuple((declared | by_label).values())

    @property
    def missing_keys(self) -> set[Key]:
        return set(map(key, (*self.missing_codes, MISSING)))

    def read_number(self) -> Indicator:
        spec = self.spec
        if cause := numbers_in_labels(self.labels):
            raise self._error(Note("survey.numbers_in_labels", column=self.name, cause=cause))
        values = numbers_of(self.column).to_numpy()
        given = np.isfinite(values) & ~np.isin(values, stored_numbers(self.missing_keys))
        codes = np.full(len(values), MISSING_CODE, np.int32)
        if not given.all():
            codes[~given] = self._encode(self.column.filter(~given), {})
            self._refuse(~given & (codes >= 0), Note("survey.not_a_number", column=self.name))
        blank = [] if spec.blank in (None, OWN) else [float(key(spec.blank or 0))]
        with_blank = np.append(values[given], blank)
        numbers, inverse = np.unique(with_blank, return_inverse=True)
        codes[given] = inverse[: given.sum()]
        allowed = self._allowed_range(np.unique(values[given]).tolist(), blank)
        is_inferred = not (spec.range or spec.is_derived)
        unlikely = codes_in_range(with_blank, allowed) if allowed and is_inferred else ()
        known = {*self.missing_keys, *spec.real_values}
        return Indicator(
            self.name,
            spec,
            codes,
            numbers=numbers,
            blank_means=int(inverse[-1]) if blank else None,
            allowed=allowed,
            missing_codes=tuple(code for code in unlikely if code not in known),
        )

    def _allowed_range(self, seen: list[float], blank: list[float]) -> Range | None:
        if not seen:
            return None
        spec = self.spec
        # A derived number cannot be a code, since its source columns were checked for those.
        real = seen if spec.is_derived else spec.real_values
        refuse_codes(seen, self.labels, real, spec.range, self.table.name, self.name)
        ends = sorted({*seen, *blank, *map(math.ceil, spec.cuts[-1:])})
        allowed = credible_range(ends, spec.range)
        is_size = self.name == self.table.study.survey.size and seen[0] >= 1
        least = max(allowed.least or 0, 1) if is_size else allowed.least
        return allowed.model_copy(update={"least": least, "also": spec.real_values})

    def read_options(self, is_question: bool) -> Indicator:
        name, spec, limit = self.name, self.spec, MAX_DISTINCT_ANSWERS
        if (count := self.column.n_unique()) > limit:
            raise self._error(
                Note("survey.too_many_answers", column=name, count=count, limit=limit)
            )
        withheld = self._free_text() if is_question else set()
        found = observed_options(self.column, self.labels, self.missing_keys | withheld)
        if is_question and spec.kind == "choice" and not spec.is_derived:
            refuse_combinations(self.table, name, [str(e.code) for e in found if not e.label])
        if spec.kind == "yes_no":
            options, index_of = self._no_and_yes(found)
            problem = Note("survey.not_yes_or_no", column=name)
        else:
            options = self._in_order(found) if spec.kind == "ordered" else self._with_blank(found)
            index_of = {key(option.code): index for index, option in enumerate(options)}
            problem = Note("survey.not_in_order", column=name)
        codes = self._encode(self.column, index_of | dict.fromkeys(withheld, MISSING_CODE))
        self._refuse(codes >= len(options), problem)
        blank = None if spec.blank == OWN else spec.blank
        return Indicator(
            name,
            spec,
            codes,
            options=self._reword(options),
            groups=self._groups(options, codes),
            blank_means=None if blank is None else self._indices(blank, options, "blank")[0],
            not_accepted=tuple(each for each in found if key(each.code) not in index_of),
            has_free_text=bool(withheld),
            notes=self._spelling_notes(codes),
        )

    def _free_text(self) -> set[Key]:
        spec = self.spec
        if spec.kind != "choice":  # The other kinds take only the answers that are listed.
            return set()
        named = [*spec.labels, *(value for group in spec.groups for value in group)]
        named += [*filter(None, [spec.blank]), *self.missing_keys]
        quoted = re.findall("'([^']*)'", spec.expression or "")
        return free_text(self.column, self.labels, set(map(key, (*named, *quoted))))

    def _encode(self, column: pl.Series, index_of: dict[Key, int]) -> Ints:
        """Return each cell's index, or BLANK, MISSING_CODE or _UNLISTED."""
        known = index_of | dict.fromkeys(self.missing_keys, MISSING_CODE) | {"": BLANK}
        dictionary = dictionary_encode(column) or encode_by_hash(column)
        keys = ("" if value is None else key(value) for value in dictionary.values)
        codes = np.array([known.get(each, _UNLISTED) for each in keys], np.int32)
        return codes.take(dictionary.positions)

    def _with_blank(self, found: Options) -> Options:
        """Add the answer that a blank stands for, if no household gave it."""
        blank = self.spec.blank
        if blank is None or blank == OWN or _matching(blank, found):
            return found
        return (*found, Option(code=stored_value(blank)))

    def _in_order(self, found: Options) -> Options:
        """Order the options as the study lists them, or else by code, or else as the file does."""
        spec, options = self.spec, self._with_blank(found)
        order = (NO_RUNG, *spec.ladder) if spec.ladder else spec.order
        if not order and all(isinstance(key(each.code), float) for each in options):
            return tuple(sorted(options, key=lambda option: float(option.code)))
        order = order or self.table.orders.get(self.table.find(self.name) or "", ())
        order = order or tuple(value for group in spec.groups for value in group)
        if not order and len(found) > 1:
            answers = examples(each.code for each in found)
            raise self._error(Note("survey.text_has_no_order", column=self.name, answers=answers))
        listed = [_matching(value, found) or [Option(code=stored_value(value))] for value in order]
        return tuple({key(each.code): each for same in listed for each in same}.values()) or found

    def _no_and_yes(self, found: Options) -> tuple[Options, dict[Key, int]]:
        """Return the options for no and yes, and which of the two each value means."""
        sides = {key(each.code): yes_no_index(each) for each in found}
        seen = set(map(key, self.column.drop_nulls().unique())) & sides.keys()
        if self.spec.yes is not None:
            yes = {key(each.code) for each in _matching(self.spec.yes, found)}
            others = seen - yes
            sides = dict.fromkeys(yes, 1) | dict.fromkeys(others, 0 if len(others) == 1 else None)
        elif len(seen) == 1 and sides[min(seen)] is None:
            sides = {min(seen): 0}  # The column is constant, so it is set aside later.
        index_of = {code: side for code, side in sides.items() if side is not None}
        options = [Option(code=side) for side in (0, 1)]
        for option in found:
            side = index_of.get(key(option.code))
            if side is not None and (option.label or yes_no_index(option) != side):
                options[side] = option
        if key(options[0].code) == key(options[1].code):
            options = [
                each if each.label else Option(code=("no", "yes")[at])
                for at, each in enumerate(options)
            ]
        return tuple(options), index_of

    def _indices(self, value: Scalar, options: Options, setting: str) -> list[int]:
        """Return the options that a value names. `setting` is the key of the study that has it."""
        matches = [options.index(each) for each in _matching(value, options)]
        if not matches and self.spec.kind == "yes_no":
            matches = [each for each in [yes_no_index(Option(code=str(value)))] if each is not None]
        if matches:
            return matches
        names = [text for each in options for text in wordings(each.label) or [str(each.code)]]
        listing = Note("survey.its_answers", answers=examples(names, 10))
        hint = did_you_mean(str(value), names) or listing
        raise self._error(
            Note("survey.no_such_answer", column=self.name, value=value, key=setting, hint=hint)
        )

    def _groups(self, options: Options, codes: Ints) -> tuple[tuple[int, ...], ...]:
        """Return the study's groups. Other answers form one more, or stay apart if ordered."""
        if not self.spec.groups:
            return ()
        groups = [
            tuple(sorted(at for value in group for at in self._indices(value, options, "groups")))
            for group in self.spec.groups
        ]
        listed = [index for group in groups for index in group]
        if len(set(listed)) < len(listed):
            raise self._error(Note("survey.answer_in_two_groups", column=self.name))
        rest = [index for index in np.unique(codes[codes >= 0]).tolist() if index not in listed]
        if self.spec.kind == "choice":
            return (*groups, tuple(rest)) if rest else tuple(groups)
        if any(group[-1] - group[0] >= len(group) for group in groups):
            raise self._error(Note("survey.groups_not_adjacent", column=self.name))
        return tuple(sorted([*groups, *((index,) for index in rest)]))

    def _reword(self, options: Options) -> Options:
        """Give the options the printed wording that the study's `labels` set."""
        reworded = list(options)
        for value, wording in self.spec.labels.items():
            for index in self._indices(value, options, "labels"):
                reworded[index] = options[index].model_copy(update={"printed": wording})
        return tuple(reworded)

    def _spelling_notes(self, codes: Ints) -> tuple[Note, ...]:
        if self.column.dtype != pl.String:
            return ()
        extra = self.column.filter(codes >= 0).n_unique() - len(np.unique(codes[codes >= 0]))
        return (Note("survey.spellings_merged", column=self.name, count=extra),) if extra else ()

    def _refuse(self, bad: Bools, problem: Note) -> None:
        if bad.any():
            in_file = np.isin(np.arange(self.table.height), self.rows[bad])
            is_yes_no = self.spec.kind == "yes_no"
            usual = Note("survey.correct_or_say_yes" if is_yes_no else "survey.correct_or_declare")
            column = self.table.column(self.name)
            raise self.table.cell_error(column, in_file, problem, self.remedy or usual)

    def _error(self, cause: Note) -> InputError:
        return InputError(cause).within(self.table.name)


def _matching(value: Scalar, options: Options) -> list[Option]:
    """Return the option that has this code, or else all that have this label."""
    by_code = [each for each in options if key(each.code) == key(value)]
    return by_code or [each for each in options if key(value) in map(key, wordings(each.label))]


def yes_no_index(option: Option) -> int | None:
    """Return 1 for yes and 0 for no, going by a label such as "2. No", or else by the code."""
    labels = [str(key(text)).lstrip("0123456789.:=)- ") for text in wordings(option.label)]
    for word in (*labels, key(option.code)):
        if word in (*YES_WORDS, 1, *NO_WORDS, 0):
            return int(word in (*YES_WORDS, 1))
    return None
