"""Turn a household survey into a poverty-targeting tool."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from povcard.core.version import __version__ as __version__

if TYPE_CHECKING:
    from povcard.building.build import build as build
    from povcard.building.cutoff import NewCutoff as NewCutoff
    from povcard.building.cutoff import cutoff as cutoff
    from povcard.building.demo import demo as demo
    from povcard.building.refit.refit import refit as refit
    from povcard.building.refit.result import Refit as Refit
    from povcard.card.card import Card as Card
    from povcard.comparison.compare import compare as compare
    from povcard.comparison.result import Comparison as Comparison
    from povcard.core.errors import Cancelled as Cancelled
    from povcard.core.errors import InputError as InputError
    from povcard.core.messages import Note as Note
    from povcard.core.progress import Progress as Progress
    from povcard.drafting.init import init as init
    from povcard.drafting.result import DraftedStudy as DraftedStudy
    from povcard.evaluation.evaluate import evaluate as evaluate
    from povcard.evaluation.result import Evaluation as Evaluation
    from povcard.exports.card_table.template import template as template
    from povcard.exports.export import export as export
    from povcard.exports.result import Export as Export
    from povcard.imports.import_card import import_card as import_card
    from povcard.imports.result import ImportedCard as ImportedCard
    from povcard.indicators.indicators import indicators as indicators
    from povcard.indicators.result import Indicators as Indicators
    from povcard.monitoring.estimate import estimate as estimate
    from povcard.monitoring.result import PovertyEstimate as PovertyEstimate
    from povcard.monitoring.sample_size import SampleSize as SampleSize
    from povcard.monitoring.sample_size import sample_size as sample_size
    from povcard.registry.explain import explain as explain
    from povcard.registry.explanation import Explanation as Explanation
    from povcard.registry.score import score as score
    from povcard.registry.scores import Scores as Scores
    from povcard.registry.select import select as select
    from povcard.registry.selection.record import Selection as Selection
    from povcard.rendering.results import Result as Result
    from povcard.simulation.result import Simulation as Simulation
    from povcard.simulation.simulate import simulate as simulate
    from povcard.stats.design import Estimate as Estimate
    from povcard.survey.study import Study as Study
    from povcard.svy.regress import regress as regress
    from povcard.svy.regression import Regression as Regression
    from povcard.svy.roc import roc as roc
    from povcard.svy.roc_result import Roc as Roc

# Names load on first use, so that `povcard --help` does not wait for NumPy and Polars.
_MODULES = {
    "build": "building.build",
    "compare": "comparison.compare",
    "cutoff": "building.cutoff",
    "demo": "building.demo",
    "estimate": "monitoring.estimate",
    "evaluate": "evaluation.evaluate",
    "explain": "registry.explain",
    "export": "exports.export",
    "import_card": "imports.import_card",
    "indicators": "indicators.indicators",
    "init": "drafting.init",
    "refit": "building.refit.refit",
    "regress": "svy.regress",
    "roc": "svy.roc",
    "sample_size": "monitoring.sample_size",
    "score": "registry.score",
    "select": "registry.select",
    "simulate": "simulation.simulate",
    "template": "exports.card_table.template",
    "Cancelled": "core.errors",
    "Card": "card.card",
    "Comparison": "comparison.result",
    "DraftedStudy": "drafting.result",
    "Estimate": "stats.design",
    "Evaluation": "evaluation.result",
    "Explanation": "registry.explanation",
    "Export": "exports.result",
    "ImportedCard": "imports.result",
    "Indicators": "indicators.result",
    "InputError": "core.errors",
    "NewCutoff": "building.cutoff",
    "Note": "core.messages",
    "PovertyEstimate": "monitoring.result",
    "Progress": "core.progress",
    "Refit": "building.refit.result",
    "Regression": "svy.regression",
    "Result": "rendering.results",
    "Roc": "svy.roc_result",
    "SampleSize": "monitoring.sample_size",
    "Scores": "registry.scores",
    "Selection": "registry.selection.record",
    "Simulation": "simulation.result",
    "Study": "survey.study",
}
__all__ = list(_MODULES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'povcard' has no attribute {name!r}")
        return getattr(import_module(f"povcard.{_MODULES[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the package `indicators` would otherwise hide the function of that name.
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
