"""Welfare and the poverty lines, or else a ready poverty flag."""

from dataclasses import dataclass, field, replace

from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_LINES
from povcard.drafting import lines
from povcard.drafting.columns import Column
from povcard.drafting.figures import Figure
from povcard.drafting.flags import Flag, Match, compare, flag_of, follows, search
from povcard.drafting.households import Households
from povcard.drafting.proposals import GIVEN, Options, Proposal
from povcard.drafting.welfare import MIN_MERIT, merit, scales_of
from povcard.survey.study import UNFILLED

FIRST_LINE = "national"
_USUAL_RATES = (0.01, 0.95)
_NOT_NATIONAL = ("extreme", "international")


@dataclass
class Poverty:
    survey: dict[str, Proposal]  # `welfare` or `poor`
    lines: dict[str, Proposal] = field(default_factory=dict)
    welfare: Figure | None = None  # against which leaks are judged
    flag: Flag | None = None
    amounts: tuple[Column, ...] = ()  # that every household needs
    positive: tuple[Column, ...] = ()  # and that must be above zero too


class PovertyFinder:
    def __init__(self, households: Households, size: Column | None, options: Options) -> None:
        self.households, self.options = households, options
        self.columns = list(households.columns.values())
        self.scales = scales_of(self.columns, size)
        self.given = Figure(households.named(options.welfare)) if options.welfare else None
        self.asked = [
            Figure(households.named(each) if isinstance(each, str) else each)
            for each in options.lines
        ]
        for figure in filter(None, (self.given, *self.asked)):
            _check_amount(figure)
        self.lines = lines.named_lines(self.columns)
        self.flags = self._flags()

    def poverty(self) -> Poverty:
        """A flag is the best evidence, and the columns' words the next."""
        if self.options.poor:
            return self._ready(self._given_flag(self.options.poor), GIVEN)
        asked = self.asked[:1]
        if match := self._match(
            asked or [*self.lines, *lines.unnamed_lines(self.columns)], not asked
        ):
            return self._confirmed(match)
        known = self._match(self.lines, True) if asked else None
        line, flag = next(iter(asked or self.lines), None), next(iter(self.flags), None)
        welfare = self.given or (known.welfare if known else self._by_words(line))
        if flag and not asked and not (welfare and line and self._outranks(welfare, flag)):
            return self._ready(flag, _why_flag(flag, welfare, line))
        if welfare is None:
            return self._unknown()
        proposal = _borne_out(known) if known else self._named(welfare)
        line = line and (line if asked else lines.in_period_of(welfare, line))
        if line and (asked or 0 < lines.rate(welfare, line) < 1):
            return self._measured(welfare, proposal, line, self._unconfirmed(welfare, line, flag))
        unfilled = lines.line_to_fill(welfare, self.scales.basis(welfare), line)
        return self._measured(welfare, proposal, None, unfilled)

    def _flags(self) -> list[Flag]:
        """Those that follow welfare, the national one first."""
        welfare = self.given or self._by_words(None)
        named = [e for e in self.households.about("poor") if not e.about("opinion", "programme")]
        guide = welfare.column if welfare else next(iter(self.scales.amounts), None)
        flags = [flag for each in named if (flag := flag_of(each, guide))]
        if welfare:
            forms = [welfare, *map(Figure, self.scales.amounts[:10])]
            flags = [flag for flag in flags if any(follows(flag, each.values) for each in forms)]
        return sorted(flags, key=lambda each: each.column.about(*_NOT_NATIONAL))

    def _match(self, candidates: list[Figure], infer: bool) -> Match | None:
        """For the first flag of the best class that any welfare and line give back."""
        national = [each for each in self.flags if not each.column.about(*_NOT_NATIONAL)]
        for flag in (national or self.flags)[:3]:
            forms = [self.given] if self.given else self.scales.forms()
            match = search(flag, forms, candidates, infer)
            # Food poverty may rest on food spending, which is not the national measure.
            if match and (national or not match.welfare.about("part")):
                return match
        return None

    def _given_flag(self, text: str) -> Flag:
        column = self.households.named(text)
        if flag := flag_of(column, next(iter(self.scales.amounts), None)):
            return flag
        raise InputError(
            f"{text!r} does not tell the poor from the rest: it holds {examples(column.answers)}. "
            f'Give a column of two values, or a condition: --poor "{text} = 1".'
        )

    def _outranks(self, welfare: Figure, flag: Flag) -> bool:
        """A flag from another module is an answer, such as being on a list, and not the measure."""
        elsewhere = welfare.parts[0].file != flag.column.file
        return bool(self.given or elsewhere or flag.column.about(*_NOT_NATIONAL))

    def _by_words(self, line: Figure | None) -> Figure | None:
        per_adult = bool(line and line.about("per_adult"))
        # A line that differs between areas holds their prices, so welfare must not.
        nominal = bool(line and line.column and line.column.width > 2 and not line.about("real"))

        def fitness(column: Column) -> float:
            wrong_basis = per_adult and column.about("per_person")
            return merit(column.topics) - 3 * wrong_basis - 2 * (nominal and column.about("real"))

        named = [each for each in self.scales.amounts if merit(each.topics) >= MIN_MERIT]
        if not named:
            return None
        return self.scales.ready_form(self.scales.per_person(max(named, key=fitness), per_adult))

    def _confirmed(self, match: Match) -> Poverty:
        welfare, line, flag = match.welfare, match.line, match.flag.column
        first = Proposal(line.text, f"With this welfare, {line.cited} gives back {flag.name}.")
        if match.line_is_inferred:
            check = f"the line, {line.text}, is inferred from the flag: write the official figure"
            first = Proposal(line.text, f"It is where {flag.name} changes.", check=check)
        if flag.about(*_NOT_NATIONAL) and not self.asked:
            if self.lines and not self.lines[0].about(*_NOT_NATIONAL):
                line = self.lines[0].scaled(line.scale)
                first = self._unconfirmed(welfare, line, None)
            else:
                first = replace(first, check=f"{flag.cited} may not be the national poverty line")
        return self._measured(welfare, _borne_out(match), line, first)

    def _named(self, welfare: Figure) -> Proposal:
        reason = f"{welfare.cited} is the column most clearly named as welfare."
        if welfare.divisors:
            reason += f" It is divided, as {self.scales.is_total(welfare.parts[0])}."
        basis = self.scales.basis(welfare)
        check = f"{welfare.text} is taken as welfare {basis}; no poverty flag confirms it"
        return (
            Proposal(welfare.text, GIVEN)
            if self.given
            else Proposal(welfare.text, reason, (), check)
        )

    def _unconfirmed(self, welfare: Figure, line: Figure, flag: Flag | None) -> Proposal:
        reason, check = f"{line.cited} is named as a poverty line.", None
        if line.scale != (1, 1):
            reason += " It is brought to the period of welfare."
        if not self.asked or self.scales.basis(welfare) != "per person":
            basis = self.scales.basis(welfare)
            check = f"the line must be {basis}, and in the prices and period of {welfare.text}"
        if not _USUAL_RATES[0] < (rate := lines.rate(welfare, line)) < _USUAL_RATES[1]:
            check = f"{rate:.1%} of the sample is poor: the line may be for another period"
        if flag and not flag.column.about(*_NOT_NATIONAL):
            agreement = f"this welfare and line agree with {compare(flag, welfare, line).evidence}"
            check = f"{check}; {agreement}" if check else agreement
        return Proposal(line.text, GIVEN if self.asked else reason, check=check)

    def _measured(
        self, welfare: Figure, proposal: Proposal, line: Figure | None, first: Proposal
    ) -> Poverty:
        rivals = [e for e in self.scales.amounts if e is not welfare.column and merit(e.topics)]
        proposal = replace(proposal, runners_up=tuple(each.name for each in rivals[:5]))
        if (basis := self.scales.basis(welfare)) == "per adult equivalent":
            proposal = replace(proposal, reason=f"{proposal.reason} It is {basis}.")
        elif basis == "per household":
            size = self.scales.size.sql if self.scales.size else "size"
            check = f"{welfare.text} seems to be a household's total. If the line is per person, "
            proposal = replace(proposal, check=f'{check}write "{welfare.parts[0].sql} / {size}"')
        positive = [
            *welfare.divisors,
            *(e for each in (line, *self.asked) if each for e in each.parts),
        ]
        found = self._lines(welfare, line, first)
        return Poverty(
            {"welfare": proposal}, found, welfare, None, welfare.parts[:1], tuple(positive)
        )

    def _lines(self, welfare: Figure, line: Figure | None, first: Proposal) -> dict[str, Proposal]:
        found = {FIRST_LINE: first}
        for other in self.asked[1:]:
            found[lines.line_name(other, found)] = Proposal(other.text, GIVEN)
        for other in self.lines[: MAX_LINES - 1] if len(found) == 1 else ():
            if line and other.base is not line.base:
                further = lines.further_line(welfare, line, other, self.flags)
                found[lines.line_name(other, found)] = further
        return found

    def _ready(self, flag: Flag, reason: str) -> Poverty:
        check = None
        if not flag.is_sure:
            check = f"{flag.text} is taken to mean poor"
        elif reason != GIVEN:
            check = (
                f"poverty is taken from {flag.text}. With --welfare and --line, more methods run"
            )
        rivals = tuple(each.column.name for each in self.flags if each.column is not flag.column)
        survey = {"poor": Proposal(flag.text, reason, rivals[:4], check)}
        return Poverty(survey, {}, self.given or self._by_words(None), flag, (flag.column,))

    def _unknown(self) -> Poverty:
        hint = (
            "The column of consumption or income per person. Better, run init again with "
            "--welfare COLUMN, which also finds the columns that leak it."
        )
        welfare = Proposal(UNFILLED, hint, tuple(each.name for each in self.scales.amounts[:6]))
        first = Proposal(UNFILLED, "The poverty line: a column, or a number without quotes.")
        if line := next(iter(self.asked or self.lines), None):
            reason = GIVEN if self.asked else f"{line.cited} is named as a poverty line."
            first = Proposal(line.text, reason)
        return Poverty({"welfare": welfare}, {FIRST_LINE: first})


def _check_amount(figure: Figure) -> None:
    if (column := figure.column) and not (column.is_numeric and column.width):
        held = examples(column.texts) or "only blanks"
        raise InputError(f"{column.name!r} must be an amount, but it holds {held}.")


def _borne_out(match: Match) -> Proposal:
    reason = f"Against {match.line.text}, {match.welfare.cited}"
    reason += "".join(f" over {each.name}" for each in match.welfare.divisors)
    return Proposal(match.welfare.text, f"{reason} gives back {match.evidence}.")


def _why_flag(flag: Flag, welfare: Figure | None, line: Figure | None) -> str:
    reason = f"{flag.column.cited} is the file's own poverty flag. No welfare and line give it back"
    if not (welfare and line):
        return f"{reason}."
    match = compare(flag, welfare, line)
    agreed = 1 - match.wrong / max(match.compared, 1)
    return f"{reason}: {welfare.text} against {line.text} agrees for {agreed:.1%} of households."
