"""The steps of a draft, in order: join the files, then find the design, poverty and indicators."""

from collections.abc import Iterable

import numpy as np

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.design import ColumnProposal, propose_design, propose_year
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.indicators import leave_out_unreadable, propose_indicators
from povcard.drafting.joins import JoinPlan, plan_joins
from povcard.drafting.long_files import LongFileIndicators
from povcard.drafting.poverty import PovertyDefinition, PovertyFinder
from povcard.drafting.proposals import (
    GIVEN,
    ImpliedFigures,
    IndicatorProposal,
    Proposal,
    StudyDraft,
    UserChoices,
    join_clauses,
)
from povcard.drafting.raw_files import open_raw_files
from povcard.drafting.sample_filter import propose_where
from povcard.io.sources import Data, reading_notes
from povcard.survey.loading import load_survey
from povcard.survey.study import Study
from povcard.survey.survey import MIN_EXPANDING_WEIGHT

_MIN_MATCHED = 0.98  # A file that has a smaller share of the households gets a warning.


def draft_study(data: list[Data], choices: UserChoices) -> tuple[StudyDraft, ImpliedFigures]:
    """Propose every part of a study, and compute the figures that the proposals imply."""
    opening = track(data, Note("drafting.opening_files"))
    plan = plan_joins([file for each in opening for file in open_raw_files(each, choices)], choices)
    long_files = LongFileIndicators(plan)
    households = HouseholdColumns(plan, long_files.files)

    design = propose_design(households, long_files.count_members(households), choices)
    size, cluster = design["size"].column, design["cluster"].column
    poverty = PovertyFinder(households, size, choices).find()
    where, kept = propose_where(households, plan, design, poverty)

    roles = _column_roles(plan, design, poverty)
    indicators = propose_indicators(households, kept, roles, poverty, size, cluster)
    indicators += long_files.derive(households, kept, size)
    indicators = leave_out_unreadable(indicators, households, kept)

    year = Proposal(choices.year, GIVEN) if choices.year else propose_year(households)
    survey = _propose_files(households) | _propose_ids(plan) | {"year": year} | poverty.survey
    survey |= {key: each.proposal for key, each in design.items()}
    survey |= {"where": where} if where else {}
    survey |= {k: Proposal(v, GIVEN) for k, v in choices.reading.file_settings.items() if v}

    uses, warnings = _describe_files(plan, long_files, len(kept))
    warnings += _indicator_warnings(indicators)
    draft = StudyDraft(survey, poverty.lines, indicators, uses, reading_notes(plan.files), warnings)
    return draft, _implied_figures(draft, households)


def _column_roles(
    plan: JoinPlan, design: dict[str, ColumnProposal], poverty: PovertyDefinition
) -> dict[str, Note]:
    """Return the role of each column that the study uses already, and so is no indicator."""

    def unaskable(key: str) -> list[str]:
        # A region that serves as a stratum can still be asked.
        used = design[key].columns
        return [c.name for c in used if not c.is_about("place") or c.is_about("cluster", "strata")]

    def sources(columns: Iterable[ColumnProfile]) -> list[str]:
        return [name for column in columns for name in column.sources]

    # The codes of smaller places start again in each larger one, so only the largest can be asked.
    largest_place = [name for name in plan.key if "place" in plan.main.topics[name]][:1]
    roles = [
        ([name for name in plan.key if name not in largest_place], Note("drafting.role_id")),
        (unaskable("strata"), Note("drafting.role_stratum")),
        (unaskable("cluster"), Note("drafting.role_cluster")),
        (sources((*poverty.required, *poverty.positive)), Note("drafting.role_poverty")),
        (sources(design["weight"].columns), Note("drafting.role_weight")),
    ]
    return {name: role for names, role in roles for name in names}


def _propose_files(households: HouseholdColumns) -> dict[str, Proposal]:
    files = [file.location for file in households.files]
    proposals = {"file": Proposal(files, Note("drafting.files_joined") if files[1:] else None)}
    if members := [file.location for file in households.long_files]:
        proposals["members"] = Proposal(members, Note("drafting.long_files"))
    if differing := sorted(households.table.differing):
        proposals["take_first"] = Proposal(differing, Note("drafting.take_first"))
    return proposals


def _propose_ids(plan: JoinPlan) -> dict[str, Proposal]:
    if not plan.same_id:
        return {"id": plan.id}
    pairs = [Note("drafting.id_alias", alias=alias, id=id) for alias, id in plan.same_id.items()]
    check = Note("drafting.check_same_id", pairs=pairs)
    return {"id": plan.id, "same_id": Proposal(plan.same_id, Note("drafting.same_id"), check=check)}


def _describe_files(
    plan: JoinPlan, long_files: LongFileIndicators, count: int
) -> tuple[dict[str, Note], list[Note]]:
    """Return how each file was used, and a warning for each that is unused or lacks households."""
    uses = {plan.main.name: Note("drafting.main_file", n=count)}
    if rejected := plan.main.n_rejected:
        uses[plan.main.name] = Note("drafting.main_file_rejections", n=count, count=rejected)
    warnings = []
    for join in plan.joins:
        file = join.file
        uses[file.name] = join.note
        if cause := (join.note if join.kind == "unused" else long_files.unused.get(file)):
            uses[file.name] = Note("drafting.not_used")
            warnings.append(Note("drafting.file_not_used", file=file.title, cause=cause))
            continue
        if join.kind == "long":
            is_roster = file in long_files.rosters
            rows = Note("drafting.member_rows" if is_roster else "drafting.item_rows")
            uses[file.name] = join_clauses(rows, join.note)
        if join.matched is not None and join.matched.mean() < _MIN_MATCHED:
            warnings.append(Note("core.within", place=file.title, cause=join.note))
    return uses, warnings


def _indicator_warnings(indicators: list[IndicatorProposal]) -> list[Note]:
    warnings = list(dict.fromkeys(p.check for p in indicators if p.included and p.check))
    if guesses := [each.name for each in indicators if each.kind_is_guess]:
        warnings.insert(0, Note("drafting.kinds_guessed", n=len(guesses), names=examples(guesses)))
    return warnings


def _implied_figures(draft: StudyDraft, households: HouseholdColumns) -> ImpliedFigures:
    """Load the draft as a build would, so that the figures are those that a build will show."""
    sections = draft.sections()
    sections["survey"] |= {"file": households.files, "members": households.long_files}
    size = sections["survey"].get("size")
    sections["indicators"] = {k: v for k, v in sections["indicators"].items() if k == size}
    survey = load_survey(Study(**sections))
    weight = survey.design.weight * survey.weight_scale
    people = weight * survey.size
    expands = survey.weight_scale > MIN_EXPANDING_WEIGHT
    poor = {name: line.poor for name, line in survey.lines.items()}
    return ImpliedFigures(
        sample=len(survey),
        households=float(weight.sum()) if expands else None,
        population=float(people.sum()) if expands and size else None,
        mean_size=float(people.sum() / weight.sum()) if size else None,
        rates={name: float(np.average(poor[name], weights=people)) for name in poor},
        household_rates={name: float(np.average(poor[name], weights=weight)) for name in poor},
    )
