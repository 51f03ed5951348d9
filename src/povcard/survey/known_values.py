"""Learn from a survey what each column may hold, so that a card can check registries."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from povcard.card.model import wordings
from povcard.card.values import MemberColumns, MissingCodes, Option, Options, Range, Sources
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.io.cells import MISSING, Scalar, key, numbers_of, stored_value
from povcard.io.missing_codes import isolated_codes, labelled_codes
from povcard.scoring.matching import Key, ValueLabels
from povcard.survey.free_text import free_text
from povcard.survey.indicator import observed_options
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.multiple import choices_in
from povcard.survey.ranges import codes_in_range, credible_range, refuse_codes, stored_numbers

if TYPE_CHECKING:  # SQLGlot is slow to import
    from povcard.card.formula import Formula


@dataclass(frozen=True)
class SourceColumn:
    """A column that an expression reads, with the study's entry for it if there is one."""

    values: pl.Series
    labels: ValueLabels
    missing_codes: tuple[Scalar, ...]
    spec: IndicatorSpec | None = None
    real_values: tuple[float, ...] = ()

    def untested_codes(self, tested: Iterable[Scalar]) -> tuple[Scalar, ...]:
        """Return the missing codes to which an expression gives no meaning of its own."""
        known = set(map(key, tested))
        return tuple(code for code in dict.fromkeys(self.missing_codes) if key(code) not in known)


def infer_sources(
    formulas: Sequence["Formula"], columns: dict[str, SourceColumn], file: str
) -> Sources:
    """Return what each column of some expressions may hold: a list of values, or a range."""
    listed: dict[str, Options] = {}
    ranges: dict[str, Range] = {}
    missing: MissingCodes = {}
    for name, column in columns.items():
        tested = {key(value) for each in formulas for value in each.tested(name)}
        if codes := column.untested_codes(tested):
            missing[name] = codes
        skipped = {key(MISSING), *map(key, codes)}
        if any(name in each.multiple_columns for each in formulas):
            choices = (each for each in choices_in(column.values) if key(each) not in skipped)
            listed[name] = tuple(Option(code=each) for each in choices)
            continue
        is_amount = any(each.is_amount(name) for each in formulas)
        options = _infer_options(column, skipped, tested)
        if _is_categorical(column, options, is_amount, tested):
            listed |= {name: options} if options else {}
        elif allowed := _infer_range(column, skipped, tested, file, name):
            ranges[name] = allowed
            numbers = numbers_of(column.values).drop_nulls().to_numpy()
            known = {*tested, *skipped, *allowed.also}
            if unlikely := [c for c in codes_in_range(numbers, allowed) if c not in known]:
                missing[name] = (*codes, *unlikely)
    return Sources(sources=listed, source_ranges=ranges, source_missing_codes=missing)


def merge_sources(records: Iterable[Sources]) -> Sources:
    """Return one record that allows whatever any of these allows."""
    listed: dict[str, Options] = {}
    ranges: dict[str, Range] = {}
    missing: MissingCodes = {}
    for record in records:
        for name, options in record.sources.items():
            by_code = {key(each.code): each for each in (*listed.get(name, ()), *options)}
            listed[name] = tuple(by_code.values())
        for name, allowed in record.source_ranges.items():
            ranges[name] = _widest(ranges.get(name, allowed), allowed)
        for name, codes in record.source_missing_codes.items():
            missing[name] = tuple(dict.fromkeys((*missing.get(name, ()), *codes)))
    listed = {name: options for name, options in listed.items() if name not in ranges}
    return Sources(sources=listed, source_ranges=ranges, source_missing_codes=missing)


def merge_member_columns(records: Sequence[MemberColumns]) -> MemberColumns | None:
    """Return one record of the members' columns, or None where no member is summed up."""
    summaries = {name: summary for each in records for name, summary in each.summaries.items()}
    keys = merge_sources(records).source_keys
    labels = {name: text for each in records for name, text in each.source_labels.items()}
    return MemberColumns(**keys, summaries=summaries, source_labels=labels) if records else None


def _widest(first: Range, second: Range) -> Range:
    """Return a range that holds both. An end that either leaves open stays open."""
    least = None if first.least is None or second.least is None else min(first.least, second.least)
    most = None if first.most is None or second.most is None else max(first.most, second.most)
    also = tuple(dict.fromkeys((*first.also, *second.also)))
    whole = first.whole and second.whole
    return Range(least=least, most=most, whole=whole, also=also)


def _infer_options(column: SourceColumn, skipped: set[Key], tested: Collection[Key]) -> Options:
    values = column.values
    if values.dtype == pl.Boolean or values.n_unique() > MAX_DISTINCT_ANSWERS:
        return ()
    withheld = free_text(values, column.labels, tested)
    options = observed_options(values, column.labels, skipped | withheld)
    return tuple(_with_wording(each, column.spec) for each in options) if column.spec else options


def _with_wording(option: Option, spec: IndicatorSpec) -> Option:
    """Give a value the wording under which a form offers it, if the study has one."""
    own = {key(text) for text in (option.code, *wordings(option.label))}
    printed = next((text for value, text in spec.labels.items() if key(value) in own), None)
    if printed is None and spec.yes is not None and not option.label:
        printed = "Yes" if key(spec.yes) in own else "No"
    return option.model_copy(update={"printed": printed})


def _is_categorical(
    column: SourceColumn, options: Options, is_amount: bool, tested: Collection[Key]
) -> bool:
    """Treat unlabelled numbers as categories if the study says so, or SQL only matches them."""
    numbers = {key(each.code) for each in options if not each.label}
    if not any(isinstance(each, float) for each in numbers):
        return bool(options)
    if any(isinstance(each, str) for each in numbers):
        return not is_amount
    if numbers <= {0, 1} or (column.spec and column.spec.kind == "number"):
        return False
    # A test for 0, as in `children = 0`, suggests a count.
    return bool(column.spec) or not (is_amount or 0 in tested)


def _infer_range(
    column: SourceColumn, skipped: set[Key], tested: Collection[Key], file: str, name: str
) -> Range | None:
    """Return a column's credible range. A code that an expression tests for is allowed too."""
    seen = numbers_of(column.values).drop_nulls().unique().sort().to_list()
    missing = stored_numbers(skipped)
    seen = [number for number in seen if number not in missing]
    codes = {*isolated_codes(seen), *labelled_codes(column.labels), *map(key, column.missing_codes)}
    also = [number for number in seen if number in codes and number in tested]
    numbers = [number for number in seen if number not in also]
    if not numbers:
        return None
    spec = column.spec
    if set(numbers) <= {0, 1} and not (spec and spec.kind == "number"):
        allowed = Range(least=0, most=1, whole=True)
    else:
        declared = spec.range if spec else None
        refuse_codes(numbers, column.labels, column.real_values, declared, file, name)
        allowed = credible_range(numbers, declared)
    exceptions = tuple(dict.fromkeys(map(stored_value, (*column.real_values, *also))))
    return allowed.model_copy(update={"also": exceptions})
