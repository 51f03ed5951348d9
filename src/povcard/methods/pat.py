"""The poverty assessment tool: a quantile regression on the proxy means test's questions."""

from dataclasses import replace

from povcard.methods import pmt

RECIPE = replace(pmt.RECIPE, estimator="quantile")
fit = RECIPE.fit
