"""Tables as programs and people lay them out give the plain table's formula, or a refusal."""

import polars as pl
import pytest

import povcard
from povcard.core.errors import InputError

HOUSEHOLDS = {"size": [2, 5], "region": [1, 2]}
EXPECTED = pytest.approx([7.25 - 2 * 0.412, 7.25 - 5 * 0.412 + 0.18])
PLAIN = "term,coefficient\n_cons,7.25\nsize,-0.412\nregion = 2,0.18\n"
TABLES = {
    "plain": PLAIN,
    "no header": "_cons,7.25\nsize,-0.412\nregion = 2,0.18\n",
    "swapped": "Coefficient,Term\n7.25,_cons\n-0.412,size\n0.18,region = 2\n",
    "french": "Formule PMT;;\n\nVariable;Coefficients;Écart-type\nConstante;7,250;0,1\n"
    "size;\u22120,412***;0,02\nregion = 2;0,18 *;0,1\nNombre d'observations;5 999;\nR²;0,45;\n",
    "spanish": "Término\tCoeficiente\nIntercepto\t7,25\nsize\t- 0,412\nregion==2\t+0,18\n"
    "Fuente: INE\t\n",
    "portuguese": "Variável;Estimativa\nsize;-4,12E-01\n2.region;0,18\nConstante;7,25\n",
    "stata": "lnpce,Coef.,Std. Err.\nsize,-.412,.01\nregion,,\n1,0,(base)\n2,.18,.02\n"
    "o.rooms,0,(omitted)\n_cons,7.25,.1\n",
    "esttab": '="",="(1)"\n="",="lnpce"\n\n="size",="-0.412***"\n="",="(-20.48)"\n\n'
    '="1b.region",="0.000"\n="",="(.)"\n="2.region",="0.180*"\n="",="(2.1)"\n'
    '="_cons",="7.250***"\n="",="(88.4)"\n="N",="5999"\n="r2",="0.45"\n'
    '="t statistics in parentheses"\n="* p<0.05, ** p<0.01, *** p<0.001"\n',
    "outreg2": "\t(1)\nVARIABLES\tlnpce\n\t\nsize\t-0.412***\n\t(0.0143)\n2.region\t0.180**"
    "\n\t(0.07)\n"
    "o.rooms\t(omitted)\nConstant\t7.250***\n\t(0.1)\nObservations\t5,999\nR-squared\t0.448\n",
    "r": '"","Estimate","Std. Error","t value"\n"(Intercept)",7.25,0.1,3\n"size",-0.412,0.1,2\n'
    '"factor(region)2",0.18,0.1,2\n',
    "r coef": '"","x"\n"(Intercept)",7.25\n"size",-0.412\n"I(region == 2)TRUE",0.18\n"rooms",NA\n',
    "statsmodels": ",0\nIntercept,7.25\nsize,-0.412\nC(region)[T.2],0.18\n",
    "spss": "Coefficientsa,,,,\nModel,,Unstandardized Coefficients,,Standardized Coefficients\n"
    ",,B,Std. Error,Beta\n1,(Constant),7.250,.1,\n,size,-.412,.01,-.3\n,[region=2],.180,.1,.2\n"
    ",[region=1],0a,,\na. Dependent Variable: lnpce,,,,\n",
    "levels": "Variable,Category,Coefficient\nConstant,,7.25\nsize,,-0.412\n"
    "region,1,(ref.)\n,2,0.18\n",
    "sections": "Variable,Category,Coefficient\nsize,Household,-0.412\nregion = 2,Household,0.18\n"
    "_cons,,7.25\n",
    "headings": "Variable,Model\nDemographics,\nsize,-0.412 (0.01)\nPlace of residence,\n"
    "region = 2,0.18\nConstant,7.25\nN = 5999,\n",
    "calculator": "Variable,Value,Coefficient\nConstant,1,7.25\nsize,4,-0.412\n2.region,0,0.18\n"
    "Total,,5.602\n",
    "unnamed levels": "Variable,,B\nConstant,,7.25\nsize,,-0.412\nregion,2,0.18\n",
    "two pages": "y,Coef.\nsize,-0.412\ny,Coef.\n2.region,0.18\n_cons,7.25\n",
    "unquoted commas": "term,coefficient\n_cons,7.25\nPOWER(size, 1),-0.412\nregion IN (2, 3),0.18",
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_its_formula(name, predict):
    assert predict(TABLES[name], HOUSEHOLDS) == EXPECTED


def test_what_is_left_out_is_named(imported):
    notes = " ".join(imported(TABLES["french"]).notes)
    assert "row 1 ('Formule PMT'), row 7 (\"Nombre d'observations\"), row 8 ('R²')" in notes
    assert "'Écart-type' was not read" in notes
    notes = " ".join(imported(TABLES["outreg2"]).notes)
    assert "3 rows of standard errors" in notes
    assert "does not read 'rooms'" in notes


@pytest.mark.parametrize(
    ("rows", "households", "expected"),
    [
        ("n,-0.5", {"n": [4]}, 98),
        ("n^2,2\nn,30", {"n": [2]}, 168),
        ("r1,0.25\nr2,0.5", {"r1": [0], "r2": [1]}, 100.5),
        ("r2,0.5\nsize,1", {"r2": [1], "size": [2]}, 102.5),
        ("`N`,500", {"N": [2]}, 1100),
        ("households,20\nthreshold,1", {"households": [2], "threshold": [1]}, 141),
        ("n1,2\nN,5999", {"n1": [3]}, 106),
        ("r > 2,0.5", {"r": [3]}, 100.5),
        ("cons,2", {"cons": [3]}, 106),
        ("Age,1\nage^2,1", {"age": [3]}, 112),
    ],
)
def test_a_column_may_be_named_like_a_statistic(rows, households, expected, predict):
    assert predict(f"term,coefficient\n_cons,100\n{rows}\n", households) == [expected]


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("rooms,abc", "not_a_number"),
        ("rooms,NA", "not_a_number"),
        ("rooms,1e999", "not_a_number"),
        ("rooms,12%", "not_a_number"),
        ("rooms,", "no_coefficient"),
        ("ln(rooms,", "card.refused_sql"),
        (",0.3", "no_term"),
        ("rooms,(0.3)", "in_brackets"),
        ("rooms,-0.000", "rounded_to_zero"),
        ("rooms,0.000***", "rounded_to_zero"),
        ("rooms,-0,41", "cut_number"),
        ("rooms,1,500", "cut_number"),
        ("rooms,2e9", "too_large"),
        ("SIZE,0.1", "repeated_term"),
        ("2.region,0.1", "repeated_term"),
        ("(Intercept),1", "repeated_constant"),
        ("Number of rooms,0.1", "term_in_words"),
        ("Region FE,Yes", "fixed_effects"),
        ("n,500", "term_or_statistic"),
        ("N,500\nrooms,1", "term_or_statistic"),
        ('"rooms,0.1\ntv,0.2\n', "stray_quote"),
        ("Probit of being poor,", "binary_model"),
    ],
)
def test_a_mistake_is_reported_with_its_row(row, code, refusal):
    refusal(f"{PLAIN}{row}\n", code, row=5)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("id,size,weight\n1,2,3\n", "imports.unknown_format"),
        ("term,se\n_cons,1\nsize,2\n", "imports.unknown_format"),
        ("term,coefficient\n", "no_terms"),
        ("term,coefficient\n_cons,1\n", "no_terms"),
        ("term,coefficient,value\nsize,1,4\n", "unclear_column"),
        ("term,coef,coef\nsize,1,2\n", "several_columns"),
        ("term,Urban,Rural\n_cons,1,2\nsize,1,2\n", "several_columns"),
        ("term,coefficient\n" + "".join(f"d = {at},1\n" for at in range(201)), "too_many_terms"),
        ("term,coefficient\n" + "x,1\n" * 2001, "too_many_rows"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_without_one_formula_is_refused(text, code, refusal):
    refusal(text, code)


def test_a_decimal_mark_is_never_guessed(predict, refusal):
    text, one = "term;coefficient\n_cons;150.000\nsize;-12.500\n", {"size": [1]}
    refusal(text, "ambiguous_number", row=2)
    assert predict(text, one, decimal=",") == [137_500]
    assert predict(text, one, decimal=".") == [137.5]
    assert predict(text.replace("12.500", "12.500,5"), one) == [137_499.5]
    assert predict(text.replace(";", ","), one) == [137.5]


def test_a_named_encoding_is_used(text_file):
    file = text_file("term,coefficient\nroof = 'жесть',2\n", "cp1251")
    card = povcard.import_card(file, encoding="cp1251").card
    assert card.score(pl.DataFrame({"roof": ["жесть"]}))["predicted"][0] == 2
    with pytest.raises(InputError, match="cannot be read as 'utf-8'"):
        povcard.import_card(file, encoding="utf-8")


def test_a_workbook_keeps_every_digit(workbook):
    rows = [["PMT"], ["Variable", "Coef."], ["_cons", 7.312], ["land^2", 1.23456789012345e-11]]
    file = workbook((2, 1), Notes=[["Made up"]], PMT=[*rows, ["tv", "0,25**"]])
    result = povcard.import_card(file)
    assert result.card.constant == 7.312
    assert [each.coefficient for each in result.card.questions] == [1.23456789012345e-11, 0.25]
    assert "and not 'Notes'" in result.notes[0]


def test_a_workbook_of_mixed_marks_is_refused_where_they_leave_doubt(workbook):
    file = workbook(PMT=[["term", "coefficient"], ["_cons", 7.312], ["tv", "0,25"]])
    with pytest.raises(InputError, match=r"row 2: '7.312' may be 7.312 or 7312"):
        povcard.import_card(file)
    assert povcard.import_card(file, decimal=".").card.constant == 7.312


def test_standard_errors_that_excel_made_negative_are_left_out(workbook):
    rows = [
        ["term", "coefficient"],
        ["size", -2],
        [None, -0.1],
        ["_cons", 90],
        [None, -3],
        ["N", 50],
    ]
    card = povcard.import_card(workbook(PMT=rows)).card
    assert card.score(pl.DataFrame({"size": [5]}))["predicted"][0] == 80


def test_one_of_several_sheets_must_be_named(workbook):
    file = workbook(**{name: [["term", "b"], ["size", at]] for at, name in enumerate("UR", 1)})
    with pytest.raises(InputError, match="several sheets: 'U', 'R'"):
        povcard.import_card(file)
    with pytest.raises(InputError, match="no sheet 'X'"):
        povcard.import_card(file, sheet="X")
    assert povcard.import_card(file, sheet="R").card.questions[0].coefficient == 2
