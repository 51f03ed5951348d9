"""The profile of a raw column: its topics, its answers and its missing codes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from povcard.core.words import normalise
from povcard.drafting.keywords import Topics, answer_topics, strip_numbering
from povcard.drafting.sql import columns_in, sql_name, sql_value
from povcard.io.cells import MISSING, Scalar, as_text, key, numbers_of, stored_value
from povcard.scoring.matching import ValueLabels
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.free_text import free_text

MAX_ANSWERS = 60  # A printed question can list no more.
_USUAL_MISSING_CODE = re.compile(r"-(1|2|7+|8+|9+[6-8]?)|9+[6-9]|88+")
_MAX_STRAY_TEXT = 0.02  # A numeric column may have this many texts for each number.


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """A column's cells and labels, and what can be inferred from them."""

    name: str
    cells: pl.Series
    topics: Topics = frozenset()
    file: str = ""
    label: str = ""
    value_labels: ValueLabels = field(default_factory=dict)  # Keyed by `key(code)`.
    absent: Bools | None = None  # The households that its file lacks.
    is_sql: bool = False  # Whether its name is an expression.
    order: tuple[Scalar, ...] = ()  # Its answers from lowest to highest, if a frame states them.
    known_multiple: bool = False  # Whether it is already known to be a select_multiple.
    choice_of: str = ""  # For a column such as assets/tv, the name of its select_multiple.

    def is_about(self, *topics: str) -> bool:
        """Return whether its name or label mentions any of these topics of keywords.toml."""
        return not self.topics.isdisjoint(topics)

    def filter(self, rows: Bools) -> "ColumnProfile":
        if rows.all():
            return self
        absent = None if self.absent is None else self.absent[rows]
        return replace(self, cells=self.cells.filter(rows), absent=absent)

    @property
    def sql(self) -> str:
        if not self.is_sql:
            return sql_name(self.name)
        return self.name if re.fullmatch(r"MAX\(\w+\)", self.name) else f"({self.name})"

    def sql_is_in(self, *answers: Scalar) -> str:
        """Return the SQL condition that the column has one of the answers."""
        values = ", ".join(map(sql_value, answers))
        return f"{self.sql} = {values}" if len(answers) == 1 else f"{self.sql} IN ({values})"

    def is_in(self, *answers: Scalar) -> Bools:
        return np.isin(self.codes, [self.answers.index(answer) for answer in answers])

    @property
    def sources(self) -> list[str]:
        """Return the names of the columns that it is computed from, or else its own name."""
        return columns_in(self.name) if self.is_sql else [self.name]

    @property
    def display_name(self) -> str:
        """Return its name, followed by its label if that says more."""
        says_more = self.label and normalise(self.label) != normalise(self.name)
        return f'{self.name} ("{self.label}")' if says_more else self.name

    @cached_property
    def blank(self) -> Bools:
        if self.cells.dtype == pl.String and np.isfinite(self._parsed).sum() < self.cells.count():
            return (self.cells.str.strip_chars() == "").fill_null(True).to_numpy()
        return self.cells.is_null().to_numpy()

    @property
    def blank_in_file(self) -> Bools:
        """Return the blanks, except those of households that its file lacks."""
        return self.blank if self.absent is None else self.blank & ~self.absent

    @cached_property
    def text_counts(self) -> dict[str, int]:
        """Return each text that is not a number, with how often it occurs."""
        is_text = self.cells.dtype == pl.String
        if not is_text or not (rows := np.isnan(self._parsed) & ~self.blank).any():
            return {}
        counts = self.cells.filter(rows).str.strip_chars().alias("text").value_counts()
        return {text: count for text, count in sorted(counts.rows()) if text != str(MISSING)}

    @cached_property
    def is_numeric(self) -> bool:
        """Return whether it holds numbers, apart from marks such as NA and a little stray text."""
        if not self.text_counts or np.isnan(self._parsed).all():
            return not self.text_counts
        if len(self.text_counts) > MAX_ANSWERS:
            return False
        stray = sum(n for text, n in self.text_counts.items() if not _is_missing_mark(text))
        return bool(stray <= _MAX_STRAY_TEXT * np.isfinite(self._parsed).sum())

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.distinct % 1 == 0).all())

    @cached_property
    def is_labelled(self) -> bool:
        """Return whether most of its values have labels in words."""
        worded = [code for code, text in self.value_labels.items() if not text.strip().isdigit()]
        seen = self._distinct_parsed
        return bool(worded and np.isin(seen, _floats(worded)).sum() > len(seen) / 2)

    @cached_property
    def is_multiple(self) -> bool:
        """Return whether its cells list choices with spaces between, as a select_multiple's do."""
        if self.known_multiple or not any(" " in text for text in self.text_counts):
            return self.known_multiple
        cells = self.cells.drop_nulls().unique().str.extract_all(r"\S+")
        choices = cells.explode().drop_nulls().unique()
        if len(choices) > MAX_ANSWERS or choices.str.contains(r"[^\w.-]").any():
            return False
        # Unlike the words of labels, choices combine freely, and many are also given alone.
        lengths = cells.list.len()
        is_free = len(cells) > len(choices) * (1 if 2 * (lengths == 1).sum() >= len(choices) else 2)
        return is_free and bool((lengths == cells.list.n_unique()).all())

    @property
    def is_checkbox(self) -> bool:
        """Return whether it holds one mark that means yes, and is otherwise blank."""
        is_mark = self.n_answers == 1 and (self.answers == [1] or self.answers_about("yes"))
        return bool(is_mark and self.blank_in_file.mean() > 0.02)

    @cached_property
    def missing_codes(self) -> list[Scalar]:
        """Return the values that stand for no answer, as their labels or their sizes show."""
        if not self.is_numeric:
            texts = self.text_counts if len(self.text_counts) <= MAX_ANSWERS else ()
            return [t for t in texts if "unknown" in answer_topics(t) or not normalise(t)]
        labelled = [
            stored_value(code)
            for code, text in self.value_labels.items()
            if "unknown" in answer_topics(text)
            or ("not_applicable" in answer_topics(text) and not self.is_labelled)
        ]
        return [*labelled, *self._outlying_codes(labelled), *self.text_counts]

    @cached_property
    def numbers(self) -> Floats:
        """Return its cells as numbers, with NaN for blanks and missing codes."""
        parsed, codes = self._parsed, _floats(self.missing_codes)
        return np.where(np.isin(parsed, codes), np.nan, parsed) if codes else parsed

    @cached_property
    def distinct(self) -> Floats:
        """Return its distinct numbers in rising order, without the missing codes."""
        return np.setdiff1d(self._distinct_parsed, _floats(self.missing_codes), assume_unique=True)

    @cached_property
    def answers(self) -> list[Scalar]:
        """Return its distinct numbers or texts in rising order, without the missing codes."""
        return (
            list(map(stored_value, self.distinct.tolist()))
            if self.is_numeric
            else self._coded_text[0]
        )

    @property
    def n_answers(self) -> int:
        return len(self.distinct if self.is_numeric else self._coded_text[0])

    @cached_property
    def codes(self) -> Ints:
        """Return each row's index in `answers`, or -1 if it has no answer."""
        if not self.is_numeric:
            return self._coded_text[1]
        return np.where(np.isnan(self.numbers), -1, np.searchsorted(self.distinct, self.numbers))

    @cached_property
    def counts(self) -> Ints:
        """Return the number of rows that give each answer."""
        return np.bincount(self.codes + 1, minlength=self.n_answers + 1)[1:]

    @property
    def answered_share(self) -> float:
        return float((self.codes >= 0).mean())

    @property
    def positive_share(self) -> float:
        return float((self.numbers > 0).mean())

    def answer_label(self, answer: Scalar) -> str:
        return strip_numbering(self.value_labels.get(key(answer), str(answer)))

    def answers_about(self, topic: str) -> list[Scalar]:
        """Return the answers whose text or label mentions the topic."""
        answers = self.quotable(self.answers) if self.n_answers <= MAX_ANSWERS else []
        return [each for each in answers if topic in answer_topics(self.answer_label(each))]

    @cached_property
    def yes_and_no(self) -> tuple[Scalar, Scalar] | None:
        """Return its two answers, yes first, if their labels or the codes 1 and 0 tell which."""
        if self.n_answers != 2:
            return None
        if len(yes := self.answers_about("yes")) == len(no := self.answers_about("no")) == 1:
            return yes[0], no[0]
        return (1, 0) if self.answers == [0, 1] and not self.is_labelled else None

    def quotable(self, values: Iterable[Scalar]) -> list[Scalar]:
        """Return those of its values that a draft may quote, which are all but free text."""
        return [value for value in values if not self.is_free_text(value)]

    def is_free_text(self, value: Scalar) -> bool:
        """Return whether a value is words that so few gave that they could identify someone."""
        if not isinstance(value, str) or key(value) not in self._rare_texts:
            return False
        words = len(normalise(value).split())
        is_stock = (words <= 3 and _is_missing_mark(value)) or (words == 1 and answer_topics(value))
        return not is_stock

    @cached_property
    def _rare_texts(self) -> set[str | float]:
        # A lone text among numbers is never a category, however small the survey.
        strays = {key(text) for text, n in self.text_counts.items() if n == 1 and self.is_numeric}
        return free_text(self.cells, self.value_labels) | strays

    @cached_property
    def _parsed(self) -> Floats:
        """Return the cells that are numbers, missing codes included, and NaN for the rest."""
        cast = self.cells.cast(pl.Float64, strict=False)  # This is quick, and usually enough.
        values = (cast if cast.count() == self.cells.count() else numbers_of(self.cells)).to_numpy()
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def _distinct_parsed(self) -> Floats:
        return np.unique(self._parsed[np.isfinite(self._parsed)])

    @cached_property
    def _coded_text(self) -> tuple[list[Scalar], Ints]:
        """Return `answers` and `codes` for text, in which case and padding make no difference."""
        skipped = ["", str(MISSING), *(str(code).lower() for code in self.missing_codes)]
        text = pl.select(as_text(pl.lit(self.cells), pl.String())).to_series()
        codes = text.set(text.is_in(skipped), None).rank("dense").cast(pl.Int64).fill_null(0) - 1
        table = pl.DataFrame({"code": codes, "text": self.cells.str.strip_chars()})
        spellings = table.filter(codes >= 0).group_by("code").min().sort("code")
        return spellings["text"].to_list(), codes.to_numpy()

    def _outlying_codes(self, labelled: list[Scalar]) -> list[Scalar]:
        """Return the values such as 99 and -9 that lie far from the rest."""
        seen = np.setdiff1d(self._distinct_parsed, _floats(labelled), assume_unique=True)
        ends = {stored_value(value) for value in (*seen[:4].tolist(), *seen[-4:].tolist())}
        codes = sorted(int(value) for value in ends if _USUAL_MISSING_CODE.fullmatch(str(value)))
        if self.is_labelled:
            codes = [code for code in codes if code not in self.value_labels]
        elif self.is_about("category", "place") and not self.is_about("measure", "count"):
            codes = [code for code in codes if code not in (88, 96, 97)]  # Often "other".
        # After the codes 1 and 2 of a yes/no question, 8 and 9 usually mean "don't know".
        if len(seen) in (3, 4) and seen[1] <= 2 and seen[2] >= 8 and not self.is_about("count"):
            codes += [code for code in (8, 9) if code in seen and code not in self.value_labels]
        if not codes or not len(rest := seen[~np.isin(seen, codes)]):
            return []
        return [code for code in codes if code < 0 <= rest[0] or code > max(1.5 * rest[-1], 0)]


def share_constant_within(groups: Ints, values: Floats) -> float:
    """Return the share of groups in which the values are constant. Groups of one are ignored."""
    known = (groups >= 0) & np.isfinite(values)
    groups, values = groups[known], values[known]
    several = np.bincount(groups) > 1
    if not several.any():
        return 0.0
    last_value = np.zeros(len(several))
    last_value[groups] = values
    varies = np.bincount(groups, ~np.isclose(values, last_value[groups], rtol=1e-4, atol=0)) > 0
    return float(1 - varies[several].mean())


def _floats(codes: Iterable[Scalar]) -> list[float]:
    return [code for code in map(key, codes) if isinstance(code, float)]


def _is_missing_mark(text: str) -> bool:
    """Return whether a text is NA, a dot, Stata's .a, "don't know" or the like."""
    says_so = answer_topics(text) & {"unknown", "not_applicable"}
    return bool(says_so or not normalise(text) or re.fullmatch(r"\.[a-z]", text))
