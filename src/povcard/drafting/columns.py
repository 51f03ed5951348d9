"""A raw column: what it is about, and what it holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from sqlglot import exp

from povcard.card.formula import parse, read_sql
from povcard.core.errors import InputError
from povcard.drafting.keywords import Topics, answer_topics, folded, unnumbered
from povcard.io.cells import MISSING, Scalar, as_text, key, numbers_of, tidy
from povcard.scoring.matching import ValueLabels
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.free_text import free_text

MAX_ANSWERS = 60  # that a printed question can list
_CODE = re.compile(r"-(1|2|7+|8+|9+[6-8]?)|9+[6-9]|88+")
_MAX_STRAY_TEXT = 0.02


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pl.Series
    topics: Topics
    file: str = ""
    label: str = ""
    value_labels: ValueLabels = field(default_factory=dict)  # by each code's key
    absent: Bools | None = None  # households that its file lacks
    is_sql: bool = False  # its name is an expression
    order: tuple[Scalar, ...] = ()  # its answers from lowest to highest, where a frame states them
    known_multiple: bool = False  # a select_multiple, as columns such as assets/tv beside it show
    choice_of: str = ""  # for such a column, the select_multiple

    def about(self, *topics: str) -> bool:
        return not self.topics.isdisjoint(topics)

    def take(self, rows: Bools) -> "Column":
        if rows.all():
            return self
        absent = None if self.absent is None else self.absent[rows]
        return replace(self, cells=self.cells.filter(rows), absent=absent)

    @property
    def sql(self) -> str:
        if not self.is_sql:
            return sql_name(self.name)
        return self.name if re.fullmatch(r"MAX\(\w+\)", self.name) else f"({self.name})"

    @property
    def sources(self) -> list[str]:
        """The columns that it is computed from."""
        if not self.is_sql:
            return [self.name]
        return [each.name for each in read_sql(self.name).find_all(exp.Column)]

    @property
    def cited(self) -> str:
        """Its name, and its label if that says more."""
        says_more = self.label and folded(self.label) != folded(self.name)
        return f'{self.name} ("{self.label}")' if says_more else self.name

    @cached_property
    def stored(self) -> Floats:
        """The cells that are numbers, with missing codes among them; NaN for the rest."""
        plain = self.cells.cast(pl.Float64, strict=False)  # quicker, and nearly always enough
        values = (
            plain if plain.count() == self.cells.count() else numbers_of(self.cells)
        ).to_numpy()
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def blank(self) -> Bools:
        if self.cells.dtype == pl.String and np.isfinite(self.stored).sum() < self.cells.count():
            return (self.cells.str.strip_chars() == "").fill_null(True).to_numpy()
        return self.cells.is_null().to_numpy()

    @cached_property
    def texts(self) -> dict[str, int]:
        """The cells that are not numbers, and how often each occurs."""
        if self.cells.dtype != pl.String or not (rows := np.isnan(self.stored) & ~self.blank).any():
            return {}
        counts = self.cells.filter(rows).str.strip_chars().alias("text").value_counts()
        return {text: count for text, count in sorted(counts.rows()) if text != str(MISSING)}

    @cached_property
    def is_numeric(self) -> bool:
        """Numbers or codes, with at most marks such as NA and a little stray text."""
        if not self.texts or np.isnan(self.stored).all():
            return not self.texts
        if len(self.texts) > MAX_ANSWERS:
            return False
        stray = sum(count for text, count in self.texts.items() if not _is_mark(text))
        return bool(stray <= _MAX_STRAY_TEXT * np.isfinite(self.stored).sum())

    @cached_property
    def missing_codes(self) -> list[Scalar]:
        """By their labels, or because they are 99, -9 or the like and lie far from the rest."""
        if not self.is_numeric:
            few = self.texts if len(self.texts) <= MAX_ANSWERS else ()
            return [text for text in few if "unknown" in answer_topics(text) or not folded(text)]
        labelled = [
            tidy(code)
            for code, text in self.value_labels.items()
            if "unknown" in answer_topics(text)
            or ("not_applicable" in answer_topics(text) and not self.is_labelled)
        ]
        return [*labelled, *self._outlying(labelled), *self.texts]

    @property
    def public_codes(self) -> list[Scalar]:
        """The missing codes that a study may list."""
        return [each for each in self.missing_codes if not self.is_free_text(each)]

    @property
    def public_answers(self) -> list[Scalar]:
        return [each for each in self.answers if not self.is_free_text(each)]

    def is_free_text(self, answer: Scalar) -> bool:
        """Return whether an answer is words that so few gave that they could identify someone."""
        if not isinstance(answer, str) or key(answer) not in self._rare_texts:
            return False
        words = len(folded(answer).split())
        is_stock = (words <= 3 and _is_mark(answer)) or (words == 1 and answer_topics(answer))
        return not is_stock

    @cached_property
    def is_multiple(self) -> bool:
        """Whether its cells list choices with spaces between, as a select_multiple's do."""
        if self.known_multiple or not any(" " in text for text in self.texts):
            return self.known_multiple
        cells = self.cells.drop_nulls().unique().str.extract_all(r"\S+")
        choices = cells.explode().drop_nulls().unique()
        if len(choices) > MAX_ANSWERS or choices.str.contains(r"[^\w.-]").any():
            return False
        # Unlike the words of labels, choices combine freely, and many are also given alone.
        lengths = cells.list.len()
        is_free = len(cells) > len(choices) * (1 if 2 * (lengths == 1).sum() >= len(choices) else 2)
        return is_free and bool((lengths == cells.list.n_unique()).all())

    @cached_property
    def is_labelled(self) -> bool:
        """Whether most of its values have labels, in words."""
        worded = [c for c, text in self.value_labels.items() if not text.strip().isdigit()]
        return bool(worded and np.isin(self._seen, _floats(worded)).sum() > len(self._seen) / 2)

    @cached_property
    def numbers(self) -> Floats:
        """NaN for blanks and missing codes."""
        codes = _floats(self.missing_codes)
        return np.where(np.isin(self.stored, codes), np.nan, self.stored) if codes else self.stored

    @cached_property
    def distinct(self) -> Floats:
        return self._seen[~np.isin(self._seen, _floats(self.missing_codes))]

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.distinct % 1 == 0).all())

    @property
    def width(self) -> int:
        """How many different answers it has."""
        return len(self.distinct if self.is_numeric else self._text_codes[0])

    @cached_property
    def answers(self) -> list[Scalar]:
        if self.is_numeric:
            return [tidy(each) for each in self.distinct.tolist()]
        return self._text_codes[0]

    @cached_property
    def codes(self) -> Ints:
        """Each row's place in `answers`, or -1."""
        if not self.is_numeric:
            return self._text_codes[1]
        return np.where(np.isnan(self.numbers), -1, np.searchsorted(self.distinct, self.numbers))

    @cached_property
    def counts(self) -> Ints:
        """Of each answer."""
        return np.bincount(self.codes + 1, minlength=self.width + 1)[1:]

    def wording(self, answer: Scalar) -> str:
        return unnumbered(self.value_labels.get(key(answer), str(answer)))

    def meaning(self, topic: str) -> list[Scalar]:
        """The answers whose wording is about the topic."""
        few = self.public_answers if self.width <= MAX_ANSWERS else []
        return [each for each in few if topic in answer_topics(self.wording(each))]

    @cached_property
    def yes_and_no(self) -> tuple[Scalar, Scalar] | None:
        """The two answers, where their wording or the codes 1 and 0 tell which is which."""
        if self.width != 2:
            return None
        if len(yes := self.meaning("yes")) == len(no := self.meaning("no")) == 1:
            return yes[0], no[0]
        return (1, 0) if self.answers == [0, 1] and not self.is_labelled else None

    def holds(self, answers: Iterable[Scalar]) -> Bools:
        return np.isin(self.codes, [self.answers.index(each) for each in answers])

    @cached_property
    def _rare_texts(self) -> set[str | float]:
        """Words among numbers are never a category, however small the survey."""
        strays = {key(text) for text, count in self.texts.items() if count == 1 and self.is_numeric}
        return free_text(self.cells, self.value_labels) | strays

    @cached_property
    def _seen(self) -> Floats:
        return np.unique(self.stored[np.isfinite(self.stored)])

    @cached_property
    def _text_codes(self) -> tuple[list[Scalar], Ints]:
        """Spellings that differ only in case or padding are one answer."""
        skipped = ["", str(MISSING), *(str(each).lower() for each in self.missing_codes)]
        text = pl.select(as_text(pl.lit(self.cells), pl.String())).to_series()
        codes = text.set(text.is_in(skipped), None).rank("dense").cast(pl.Int64).fill_null(0) - 1
        table = pl.DataFrame({"code": codes, "text": self.cells.str.strip_chars()})
        spelled = table.filter(codes >= 0).group_by("code").min().sort("code")
        return spelled["text"].to_list(), codes.to_numpy()

    def _outlying(self, labelled: list[Scalar]) -> list[Scalar]:
        seen = self._seen[~np.isin(self._seen, _floats(labelled))] if labelled else self._seen
        ends = {tidy(each) for each in (*seen[:4].tolist(), *seen[-4:].tolist())}
        codes = sorted(int(each) for each in ends if _CODE.fullmatch(str(each)))
        if self.is_labelled:
            codes = [each for each in codes if each not in self.value_labels]
        elif self.about("category", "place") and not self.about("measure", "count"):
            codes = [each for each in codes if each not in (88, 96, 97)]  # often "other"
        if len(seen) in (3, 4) and seen[1] <= 2 and seen[2] >= 8 and not self.about("count"):
            codes += [each for each in (8, 9) if each in seen and each not in self.value_labels]
        if not codes or not len(rest := seen[~np.isin(seen, codes)]):
            return []
        return [each for each in codes if each < 0 <= rest[0] or each > max(1.5 * rest[-1], 0)]


def sql_name(name: str) -> str:
    try:
        bare = name.isidentifier() and isinstance(parse(name).tree, exp.Column)
    except InputError:
        bare = False
    return exp.column(name, quoted=not bare).sql()


def sql_value(value: Scalar) -> str:
    return exp.convert(value).sql()


def steady_within(groups: Ints, values: Floats) -> float:
    """The share of groups of several rows in which the values do not vary."""
    known = (groups >= 0) & np.isfinite(values)
    groups, values = groups[known], values[known]
    several = np.bincount(groups) > 1
    if not several.any():
        return 0.0
    sample = np.zeros(len(several))
    sample[groups] = values
    varies = np.bincount(groups, ~np.isclose(values, sample[groups], rtol=1e-4, atol=0)) > 0
    return float(1 - varies[several].mean())


def _floats(codes: Iterable[Scalar]) -> list[float]:
    return [each for each in map(key, codes) if isinstance(each, float)]


def _is_mark(text: str) -> bool:
    """NA, a dot, Stata's .a, "don't know" and the like."""
    said = answer_topics(text) & {"unknown", "not_applicable"}
    return bool(said or not folded(text) or re.fullmatch(r"\.[a-z]", text))
