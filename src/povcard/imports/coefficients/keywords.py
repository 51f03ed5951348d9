"""The words that regression tables use, in English, French, Spanish and Portuguese.

Each pattern is matched against the whole of a text that `normalise` has rewritten.
"""

import re

from povcard.core.words import normalise

_COEFFICIENT = r"(coef+(icient(e|s|es)?|s)?)"
# The header that is listed first is taken: SPSS prints B, and then the standardised Beta.
COEFFICIENT_HEADERS = (
    re.compile(
        rf"((regression|estimated|ols|unstandardi[sz]ed) )?{_COEFFICIENT}"
        r"( (b|beta|β|estimates?|estimes?|estimados?|de regres+(ion|ao)|ols|mco|mqo))?"
        r"|(parameter )?estimates?|estimations?|estimacion|estimativas?|estimador|estime"
    ),
    re.compile(r"(unstandardi[sz]ed )?b|unstandardi[sz]ed"),
    re.compile(r"betas?|β|params"),
    re.compile(
        r"weights?|points|scores?|values?|poids|pesos?|pondera(tion|cion|cao|dor)|valeur|valor"
    ),
)
TERM_HEADERS = (
    re.compile(r"terms?|termes?|terminos?|termos?"),
    re.compile(r"(variable|column) name|varname|nom(bre|e)? d(e la|a) varia(ble|vel)|parm"),
    re.compile(
        r"((explanatory|independent) )?varia(bles?|vel|veis)( (explicativ|independ)\w+)?|var"
        r"|paramet(er|re|ro)s?|predict(or|eur)s?|preditor(es)?|regres+(or|eur)(e?s)?|covariates?"
    ),
    re.compile(r"indica(tor|teur|dor)(e?s)?|features?|names?|nom|nombre|nome|column"),
)
OPTIONAL_HEADERS = {
    "level": re.compile(
        r"level|categor(y|ie|ia)|answer|response|modalite|reponse|respuesta|resposta|nivel|niveau"
        r"|value|valeur|valor"
    ),
    "group": re.compile(r"group|groupe|grupo"),
    "values": re.compile(r"(allowed )?values|allowed|valeurs|valores"),
    "type": re.compile(r"type|kind|tipo"),
}
# In a sheet that works out one household's score, these head that household's answers.
EXAMPLE_HEADER = re.compile(r"answer|response|reponse|respuesta|resposta|value|valeur|valor")
LABEL_HEADER = re.compile(
    r"(?:label|question|wording|description|libelle|etiqueta|pregunta|descripcion|rotulo|pergunta"
    r"|descricao)(?:(?: \w+)*? (?!no$|id$|nr$)(?P<language>[a-z]{2}))?"
)
OTHER_FIGURE_HEADER = re.compile(
    r"(robust |linearized )?(s ?e|std.*|standard.*|err.*|ecart.*|desv.*|[tzp]( .*)?|[tp]val.*"
    r"|pr .*|prob.*|sig.*|stat.*|ci.*|conf.*|lower.*|upper.*|\d+ \d.*|95.*|odds.*|or|exp.*|mean"
    r"|min.*|max.*|n|vif)"
)

CONSTANT = re.compile(
    r"cons|const|constante?|(constant|intercept) term|term(e|ino|o) (constante?|independ\w+)"
    r"|intercept(o|e|ar)?|intercepcion|intersec(cion|ao|cao)|ordonnee a l origine"
)
CUTOFF = re.compile(r"cut ?off( point| score)?|threshold|seuil|umbral|limiar|p[ou]nto de corte")
BASE = re.compile(
    r"base(line)?|ref|referenc(e|ia)|(base|reference) (category|level|group)|0 ?[a-d]"
)
OMITTED = re.compile(r"omitted|dropped|empty|omise?|omitid[oa]|aliased")

COUNT = re.compile(
    r"n|n ?obs|obs|df( \w+)?|n (clust|g|sub|pop|psu|strata)|sample size|taille de l echantillon"
    r"|((number|no|num|nb|nombre|numero|n) (of |de |d )?)?"
    r"(obs|observa(tions?|ciones|coes)|households|menages|hogares|clusters|groups|psus|strata)( n)?"
)
R_SQUARED = re.compile(
    r"((adj|adjusted|pseudo|multiple|within|overall) )?(r ?2|r ?sq(uared?)?|r (deux|carre)"
    r"|r [cq]uadrado)( (a|p|w|adj|adjusted|within|ajuste|ajustado|corregido))?"
)
OTHER_STATISTIC = re.compile(
    r"(prob )?f( ?(stat|statistics?|test|value))?( \d+ \d+)?"
    r"|(statistique|estadistico|estatistica) f"
    r"|totale?s?|aic|bic|ll|rmse|root mse|sigma|log ?lik(elihood)?|(lr |wald |prob )?chi2( \d+)?"
    r"|residual (std|standard) error|std errors|durbin watson( stat)?|(prob )?omnibus|skew|kurtosis"
    r"|mean (of )?(the )?dep(endent)? var(iable)?|dep(endent)? var(iable)?|variable depend\w+"
)
FIXED_EFFECTS = re.compile(r"\b(fe|fixed effects?|dummies|controls|effets fixes|efe\w+ fi[jx]os)\b")
BINARY_MODEL = re.compile(r"\b(logit|probit|logisti(c|que|ca))\b")

YES_NO = re.compile(
    r"yes (or )?no|oui non|si no|sim nao|y n|dummy|binary|binaire|binari[ao]|boolean|indicatrice"
)
NUMBER = re.compile(r"number|numeric|continuous|nombre|numero|amount")
WHOLE = re.compile(r"whole( numbers?)?|count|integer|entier|entero|inteiro")
ALL_GROUPS = re.compile(r"all|tous|toutes|tod[oa]s")
MONEY = re.compile(
    r"inc(ome)?\b|earn|wage|salar|spend|exp(end|\b)|consum|conso|rent|remit|value|amount|revenu"
    r"|depense|ingreso|gasto|renda|despesa"
)


def says(pattern: re.Pattern[str], text: str) -> bool:
    """Return whether the whole of a text is one of a pattern's phrases."""
    return bool(pattern.fullmatch(normalise(text[:200])))  # No phrase is longer.


def is_constant(text: str) -> bool:
    """Return whether a term's cell names the constant, as `_cons` and `(Intercept)` do."""
    return says(CONSTANT, text) and not re.search("[`\"']", text)


def is_cutoff(text: str) -> bool:
    """Return whether a term's cell names the cut-off. A word such as `threshold` is a column."""
    is_column = "`" in text or (text.isalpha() and text.islower() and text != "cutoff")
    return says(CUTOFF, text) and not is_column
