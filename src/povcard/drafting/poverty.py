"""Propose how poverty is defined: by welfare and poverty lines, or else by a ready flag."""

from dataclasses import dataclass, replace

from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_LINES
from povcard.core.messages import Note
from povcard.drafting import lines
from povcard.drafting.amounts import Amount
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.flags import (
    FlagAgreement,
    PovertyFlag,
    measure_agreement,
    read_flag,
    reproduce_flag,
)
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.proposals import GIVEN, Proposal, UserChoices, join_clauses, join_sentences
from povcard.drafting.welfare import WelfareBasis, WelfareCandidates, welfare_score
from povcard.survey.study import UNFILLED

_FIRST_LINE = "national"
_USUAL_RATES = (0.01, 0.95)
_NOT_NATIONAL = ("extreme", "international")


@dataclass(frozen=True)
class PovertyDefinition:
    """The proposals that define poverty, and the columns that they use."""

    survey: dict[str, Proposal]  # The key `welfare` or `poor`.
    lines: dict[str, Proposal]
    welfare: Amount | None = None  # Leakage is measured against this, or else against the flag.
    flag: PovertyFlag | None = None
    required: tuple[ColumnProfile, ...] = ()  # Every household needs a value in these.
    positive: tuple[ColumnProfile, ...] = ()  # Every household needs a value above zero in these.


class PovertyFinder:
    """The search for welfare and lines. A poverty flag is the best evidence, and names the next."""

    def __init__(
        self, households: HouseholdColumns, size: ColumnProfile | None, choices: UserChoices
    ) -> None:
        self.households, self.given_poor = households, choices.poor
        self.columns = list(households.columns.values())
        self.candidates = WelfareCandidates(self.columns, size)
        self.given_welfare = self._given_amount(choices.welfare) if choices.welfare else None
        self.given_lines = list(map(self._given_amount, choices.lines))
        self.named_lines = lines.named_lines(self.columns)
        self.likely_welfare = self.given_welfare or self.candidates.best_named()
        self.flags = self._find_flags()

    def find(self) -> PovertyDefinition:
        """Return the definition that the evidence supports best."""
        if self.given_poor:
            return self._define_by_flag(self._given_flag(self.given_poor), GIVEN)
        given = self.given_lines[:1]
        possible_lines = given or [*self.named_lines, *lines.unnamed_lines(self.columns)]
        if agreement := self._reproduce_a_flag(possible_lines, infer=not given):
            return self._define_by_agreement(agreement)
        # A flag that is for another line than the user's can still identify welfare.
        agreement = self._reproduce_a_flag(self.named_lines, infer=True) if given else None
        line, flag = next(iter(given or self.named_lines), None), next(iter(self.flags), None)
        welfare = self.given_welfare or (
            agreement.welfare if agreement else self.candidates.best_named(line)
        )
        if flag and not given and not (welfare and line and self._outranks_flag(welfare, flag)):
            return self._define_by_flag(flag, _flag_reason(flag, welfare, line))
        if welfare is None:
            return self._ask_for_welfare(line)
        proposal = _confirmed_welfare(agreement) if agreement else self._assumed_welfare(welfare)
        line = line and (line if given else lines.match_period(line, welfare))
        if line and (given or 0 < lines.sample_poverty_rate(welfare, line) < 1):
            first = self._assumed_line(welfare, line, flag)
            return self._define_by_welfare(welfare, proposal, line, first)
        first = lines.ask_for_line(welfare, self.candidates.basis(welfare), line)
        return self._define_by_welfare(welfare, proposal, None, first)

    def _given_amount(self, given: str | float) -> Amount:
        if not isinstance(given, str):
            return Amount(given)
        column = self.households.resolve(given)
        if column.is_numeric and column.n_answers:
            return Amount(column)
        if texts := examples(column.text_counts):
            raise InputError("drafting.amount_is_text", column=column.name, texts=texts)
        raise InputError("drafting.amount_is_blank", column=column.name)

    def _given_flag(self, text: str) -> PovertyFlag:
        column = self.households.resolve(text)
        if flag := read_flag(column, next(iter(self.candidates.columns), None)):
            return flag
        raise InputError("drafting.not_a_flag", column=text, answers=examples(column.answers))

    def _find_flags(self) -> list[PovertyFlag]:
        """Return the columns that are named as flags and follow welfare, the national one first."""
        welfare, money = self.likely_welfare, self.candidates.columns
        named = [c for c in self.households.about("poor") if not c.is_about("opinion", "programme")]
        guide = welfare.column if welfare else next(iter(money), None)
        flags = [flag for column in named if (flag := read_flag(column, guide))]
        if welfare:
            amounts = [welfare, *map(Amount, money[:10])]
            flags = [flag for flag in flags if any(map(flag.follows, amounts))]
        return sorted(flags, key=lambda flag: flag.column.is_about(*_NOT_NATIONAL))

    def _reproduce_a_flag(self, possible_lines: list[Amount], infer: bool) -> FlagAgreement | None:
        """Find a welfare and a line that reproduce a national flag, or failing one, another."""
        national = [flag for flag in self.flags if not flag.column.is_about(*_NOT_NATIONAL)]
        for flag in (national or self.flags)[:3]:
            variants = [self.given_welfare] if self.given_welfare else self.candidates.variants()
            agreement = reproduce_flag(flag, variants, possible_lines, infer)
            # Food poverty may rest on food spending, which is not the national measure.
            if agreement and (national or not agreement.welfare.is_about("part")):
                return agreement
        return None

    def _outranks_flag(self, welfare: Amount, flag: PovertyFlag) -> bool:
        """Return whether welfare should define poverty, although it does not reproduce the flag."""
        # A flag in another file is usually an answer, such as being on a list of the poor.
        elsewhere = welfare.columns[0].file != flag.column.file
        return bool(self.given_welfare or elsewhere or flag.column.is_about(*_NOT_NATIONAL))

    def _define_by_agreement(self, agreement: FlagAgreement) -> PovertyDefinition:
        welfare, line, flag = agreement.welfare, agreement.line, agreement.flag.column
        reason = Note("drafting.line_confirmed", line=line.display_name, flag=flag.name)
        first = Proposal(line.expression, reason)
        if agreement.line_is_inferred:
            reason = Note("drafting.line_inferred", flag=flag.name)
            check = Note("drafting.check_inferred_line", line=line.expression)
            first = Proposal(line.expression, reason, check=check)
        if flag.is_about(*_NOT_NATIONAL) and not self.given_lines:
            if self.named_lines and not self.named_lines[0].is_about(*_NOT_NATIONAL):
                line = self.named_lines[0].with_scale(line.scale)
                first = self._assumed_line(welfare, line, None)
            else:
                check = Note("drafting.check_national", flag=flag.display_name)
                first = replace(first, check=check)
        return self._define_by_welfare(welfare, _confirmed_welfare(agreement), line, first)

    def _define_by_welfare(
        self, welfare: Amount, proposal: Proposal, line: Amount | None, first_line: Proposal
    ) -> PovertyDefinition:
        """Complete the proposals for welfare and the first line, and add the further lines."""
        rivals = [c for c in self.candidates.columns if c is not welfare.column]
        runners_up = tuple(c.name for c in rivals if welfare_score(c.topics))[:5]
        reason, check = proposal.reason, proposal.check
        if (basis := self.candidates.basis(welfare)) is WelfareBasis.ADULT:
            reason = join_sentences(reason, Note("drafting.welfare_per_adult"))
        elif basis is WelfareBasis.HOUSEHOLD:
            size = self.candidates.size.sql if self.candidates.size else "size"
            quotient = f"{welfare.columns[0].sql} / {size}"
            check = Note("drafting.check_total", welfare=welfare.expression, quotient=quotient)
        line_columns = [c for each in (line, *self.given_lines) if each for c in each.columns]
        return PovertyDefinition(
            {"welfare": Proposal(proposal.value, reason, runners_up, check)},
            self._all_lines(welfare, line, first_line),
            welfare,
            required=welfare.columns[:1],
            positive=(*welfare.divisors, *line_columns),
        )

    def _define_by_flag(self, flag: PovertyFlag, reason: Note) -> PovertyDefinition:
        check = None
        if flag.is_guess:
            check = Note("drafting.check_flag_meaning", flag=flag.expression)
        elif not self.given_poor:
            check = Note("drafting.check_flag_only", flag=flag.expression)
        rivals = tuple(other.column.name for other in self.flags if other.column is not flag.column)
        survey = {"poor": Proposal(flag.expression, reason, rivals[:4], check)}
        return PovertyDefinition(survey, {}, self.likely_welfare, flag, required=(flag.column,))

    def _ask_for_welfare(self, line: Amount | None) -> PovertyDefinition:
        runners_up = tuple(column.name for column in self.candidates.columns[:6])
        welfare = Proposal(UNFILLED, Note("drafting.fill_welfare"), runners_up)
        first = Proposal(UNFILLED, Note("drafting.fill_any_line"))
        if line:
            reason = Note("drafting.line_named", line=line.display_name)
            first = Proposal(line.expression, GIVEN if self.given_lines else reason)
        return PovertyDefinition({"welfare": welfare}, {_FIRST_LINE: first})

    def _assumed_welfare(self, welfare: Amount) -> Proposal:
        if self.given_welfare:
            return Proposal(welfare.expression, GIVEN)
        reason = Note("drafting.welfare_named", welfare=welfare.display_name)
        if welfare.divisors:
            evidence = self.candidates.evidence_of_total(welfare.columns[0])
            reason = join_sentences(reason, Note("drafting.welfare_divided", evidence=evidence))
        basis = self.candidates.basis(welfare).note
        check = Note("drafting.check_welfare", welfare=welfare.expression, basis=basis)
        return Proposal(welfare.expression, reason, check=check)

    def _assumed_line(self, welfare: Amount, line: Amount, flag: PovertyFlag | None) -> Proposal:
        reason, check = Note("drafting.line_named", line=line.display_name), None
        if line.scale != (1, 1):
            reason = join_sentences(reason, Note("drafting.line_scaled"))
        basis, rate = self.candidates.basis(welfare), lines.sample_poverty_rate(welfare, line)
        if not _USUAL_RATES[0] < rate < _USUAL_RATES[1]:
            check = Note("drafting.check_rate", rate=rate)
        elif not self.given_lines or basis is not WelfareBasis.PERSON:
            check = Note("drafting.check_line_units", basis=basis.note, welfare=welfare.expression)
        if flag and not flag.column.is_about(*_NOT_NATIONAL):
            evidence = measure_agreement(flag, welfare, line).evidence
            check = join_clauses(check, Note("drafting.check_agreement", flag=evidence))
        return Proposal(line.expression, GIVEN if self.given_lines else reason, check=check)

    def _all_lines(
        self, welfare: Amount, line: Amount | None, first: Proposal
    ) -> dict[str, Proposal]:
        """Return the first line, and then the user's other lines, or else the files' others."""
        found = {_FIRST_LINE: first}
        for other in self.given_lines[1:]:
            found[lines.line_name(other, found)] = Proposal(other.expression, GIVEN)
        if line and len(found) == 1:
            for other in self.named_lines[: MAX_LINES - 1]:
                if other.base is not line.base:
                    further = lines.propose_further_line(welfare, line, other, self.flags)
                    found[lines.line_name(other, found)] = further
        return found


def _confirmed_welfare(agreement: FlagAgreement) -> Proposal:
    welfare, line, flag = agreement.welfare, agreement.line.expression, agreement.evidence
    name = " / ".join([welfare.display_name, *(column.name for column in welfare.divisors)])
    reason = Note("drafting.welfare_confirmed", line=line, welfare=name, flag=flag)
    return Proposal(welfare.expression, reason)


def _flag_reason(flag: PovertyFlag, welfare: Amount | None, line: Amount | None) -> Note:
    """Explain why a flag defines poverty, with how near the likeliest welfare and line come."""
    if not (welfare and line):
        return Note("drafting.flag_used", flag=flag.column.display_name)
    agreement = measure_agreement(flag, welfare, line)
    return Note(
        "drafting.flag_used_despite_line",
        flag=flag.column.display_name,
        welfare=welfare.expression,
        line=line.expression,
        share=1 - agreement.n_wrong / max(agreement.n_compared, 1),
    )
