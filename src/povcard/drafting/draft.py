"""The steps of a draft, in order."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from povcard.core.errors import InputError, counted, examples
from povcard.core.progress import track
from povcard.drafting import design
from povcard.drafting.columns import Column
from povcard.drafting.design import Pick
from povcard.drafting.households import Households
from povcard.drafting.indicators import Lister
from povcard.drafting.keys import Joined, join
from povcard.drafting.long_files import LongFiles
from povcard.drafting.modules import Module
from povcard.drafting.poverty import Poverty, PovertyFinder
from povcard.drafting.proposals import DOUBT, GIVEN, Entry, Implied, Options, Proposal, StudyDraft
from povcard.drafting.usable import where_usable
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, notes_of, open_source
from povcard.survey.loading import load_survey
from povcard.survey.study import Study
from povcard.survey.survey import MIN_EXPANDING_WEIGHT

_MIN_FOUND = 0.98  # share of the households that a file can have without a warning


def draft_study(files: list[Data], options: Options) -> StudyDraft:
    modules = [each for file in track(files, "Opening files") for each in _modules(file, options)]
    joined = join(modules, options)
    long = LongFiles(joined)
    households = Households(joined, long.modules)
    picks = _design(households, long.counted_members(households), options)
    size = picks["size"].column
    poverty = PovertyFinder(households, size, options).poverty()
    where, inside = where_usable(households, joined, picks, poverty)
    lister = Lister(households, inside, _roles(joined, picks, poverty))
    entries = lister.entries(poverty, size, picks["cluster"].column)
    derived = [long.tried(e, households, inside) for e in track(long.entries.values(), "Deriving")]
    entries = lister.tried([*entries, *(_unless_second_size(e, long, size) for e in derived)])
    year = Proposal(options.year, GIVEN) if options.year else design.pick_year(households)
    survey = _files(households) | _ids(joined) | {"year": year} | poverty.survey
    survey |= {name: picks[name].proposal for name in ("size", "weight", "strata", "cluster")}
    survey |= {"where": where} if where else {}
    for name in ("sheet", "encoding", "decimal"):
        survey |= {name: Proposal(value, GIVEN)} if (value := getattr(options, name)) else {}
    fates, warnings = _fates(joined, long, int(households.rows.sum()))
    if lister.guesses:
        warnings.append(
            f"the kind of {counted(len(lister.guesses), 'indicator')} is a guess, as the codes "
            f"have no labels: {examples(lister.guesses)}"
        )
    reasons = (part for each in entries if each.used for part in each.reason.split("; "))
    warnings += dict.fromkeys(part for part in reasons if part.startswith(DOUBT))
    draft = StudyDraft(survey, poverty.lines, entries, fates, warnings)
    return replace(draft, implied=_implied(draft, households))


def _modules(file: Data, options: Options) -> list[Module]:
    """Return a file's table, and any other sheets that have its households' id, as a roster has."""
    module = _open(file, options)
    ids = {name.lower() for name in (*options.id, *module.about("household_id"))}
    sheets = [
        sheet
        for sheet, header in module.other_sheets.items()
        if not options.sheet and ids.intersection(map(str.lower, header))
    ]
    if not sheets:
        return [module]
    modules = [module, *(_open(file, replace(options, sheet=sheet)) for sheet in sheets)]
    for each in modules:
        each.given = {"path": file, "sheet": each.sheets[0]}
    return modules


def _open(file: Data, options: Options) -> Module:
    named = [*options.id, options.welfare, options.poor, options.size, options.weight]
    reading = ReadingOptions(options.sheet, options.encoding, options.decimal)
    module = Module(file, open_source(file, [each for each in named if each], reading))
    if not module.columns:
        raise InputError(f"{module.name} has no columns with names of their own.")
    if not (module.height or len(module.parts(module.columns[:1]))):
        raise InputError(f"{module.name} has a header but no households.")
    return module


def _design(households: Households, members: Column | None, options: Options) -> dict[str, Pick]:
    def asked(*names: str | None) -> Pick | None:
        return design.given(households, *filter(None, names)) if any(names) else None

    size = asked(options.size) or design.pick_size(households, members)
    strata = asked(*options.strata) or design.pick_strata(households)
    cluster = asked(options.cluster) or design.pick_cluster(households, strata)
    if weight := asked(options.weight):
        weight = design.checked_weight(weight, households, size, cluster)
    weight = weight or design.pick_weight(households, size.column, cluster.column)
    return {"size": size, "weight": weight, "strata": strata, "cluster": cluster}


def _roles(joined: Joined, picks: dict[str, Pick], poverty: Poverty) -> dict[str, str]:
    """A region that serves as a stratum, or as part of the id, can still be asked."""

    def named(columns: Iterable[Column], role: str) -> dict[str, str]:
        return {
            e.name: role for e in columns if not e.about("place") or e.about("cluster", "strata")
        }

    # The codes of a place within a place start again in each, so only the widest is a question.
    widest = [name for name in joined.key if "place" in joined.first.topics[name]][:1]
    roles = {name: "the id" for name in joined.key if name not in widest}
    roles |= named(picks["strata"].parts, "the stratum") | named(
        picks["cluster"].parts, "the cluster"
    )
    defining = (*poverty.amounts, *poverty.positive)
    roles |= {name: "it defines poverty" for each in defining for name in each.sources}
    return roles | {name: "the weight" for each in picks["weight"].parts for name in each.sources}


def _unless_second_size(entry: Entry, long: LongFiles, size: Column | None) -> Entry:
    if long.size and entry.name == long.size.name and size and size.name != entry.name:
        return replace(entry, reason=f"{size.name} gives the size already", used=False)
    return entry


def _files(households: Households) -> dict[str, Proposal]:
    files = [each.given for each in households.modules]
    reason = "The first gives the households; the others are joined to it on the id."
    proposals = {"file": Proposal(files, reason if len(files) > 1 else "")}
    if members := [each.given for each in households.members]:
        proposals["members"] = Proposal(members, "These have a row for each member, or each item.")
    if differing := sorted(households.table.differing):
        reason = "These differ between the files that have them. The first file's is used."
        proposals["take_first"] = Proposal(differing, reason)
    return proposals


def _ids(joined: Joined) -> dict[str, Proposal]:
    if not joined.same_id:
        return {"id": joined.id}
    pairs = " and ".join(f"{other} as {name}" for other, name in joined.same_id.items())
    reason = "Both are named as a household's id, and most of their values match."
    same = Proposal(joined.same_id, reason, check=f"files are joined by taking {pairs}")
    return {"id": joined.id, "same_id": same}


def _fates(joined: Joined, long: LongFiles, rows: int) -> tuple[dict[str, str], list[str]]:
    """What became of each file, and a warning for each that is not used."""
    fates, warnings = {joined.first.name: counted(rows, "household")}, []
    if rejections := joined.first.rejections:
        fates[joined.first.name] += f", without {counted(rejections, 'rejected submission')}"
    modules = [joined.first, *(link.module for link in joined.links)]
    warnings += [note.rstrip(".") for note in notes_of(modules)]
    for link in joined.links:
        fault = link.note if link.kind == "unused" else long.unused.get(link.module)
        fate = link.note
        if link.kind == "long":
            fate = f"a row for each {'member' if link.module in long.rosters else 'item'}; {fate}"
        fates[link.module.name] = "not used" if fault else fate
        if fault:
            warnings.append(f"{link.module.title} is not used: {fault}")
        elif link.found is not None and link.found.mean() < _MIN_FOUND:
            warnings.append(f"{link.module.title}: {link.note}")
    return fates, warnings


def _implied(draft: StudyDraft, households: Households) -> Implied:
    """By the loader that a build uses, so that the figures are the build's."""
    sections = draft.sections()
    sections["survey"] |= {"file": households.modules, "members": households.members}
    size = sections["survey"].get("size")
    sections["indicators"] = {k: v for k, v in sections["indicators"].items() if k == size}
    survey = load_survey(Study(**sections))
    weight = survey.design.weight * survey.weight_scale
    expands = survey.weight_scale > MIN_EXPANDING_WEIGHT
    people = weight * survey.size
    return Implied(
        len(survey),
        float(weight.sum()) if expands else None,
        float(people.sum()) if expands and size else None,
        float(people.sum() / weight.sum()) if size else None,
        {name: float(np.average(e.poor, weights=people)) for name, e in survey.lines.items()},
        {name: float(np.average(e.poor, weights=weight)) for name, e in survey.lines.items()},
    )
