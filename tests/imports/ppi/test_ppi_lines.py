"""Naming a poverty line, and pairing its columns on the two sheets."""

import pytest
from ppi_workbooks import HEADER, LINES

from povcard import InputError
from povcard.imports.ppi.line_names import same_line
from povcard.imports.ppi.lines import choose_line, pair_lines

NAMES = [
    "National Povert Line",
    "150% National",
    "$1.00/day 2011 PPP",
    "$11.00/day \n (2011 PPP)",
    "$1.90/día 2011 PPP2",
    "Bottom 20th percentile Wealth Index",
    "Bottom 20th percentile Wealth Index Urban/Rural",
]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("National Poverty Lines", "National Povert Line"),
        ("Total Poverty Line", "National Poverty Line"),
        ("100% NPL", "Línea Nacional de Pobreza"),
        ("200% National Poverty Line", "200% National Poverty Line2"),
        ("Bottom 60th percentile Wealth Index2", "Bottom 60th percentile WI"),
        ("Bottom 20th Percentile*", "Debajo del percentil 20"),
        ("$5.50/day 2011 PPP", "$5,5/día \n (2011 PPC)¹"),
        ("Hardcore Line", "Hardcor line"),
    ],
)
def test_slips_marks_and_translations_name_one_line(first, second):
    assert same_line(first, second)
    assert same_line(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("$2.15/day 2017 PPP", "$1.25/day 2017 PPP"),
        ("$1.90/day 2011 PPP", "$1.90/day 2017 PPP"),
        ("Bottom 20th Percentile", "Bottom 40th Percentile"),
        ("Bottom 20th Percentile", "Top 20th Percentile"),
        ("National Poverty Line", "150% National"),
        ("National Poverty Line", "International Poverty Line"),
        ("Food Poverty Line", "Extreme Poverty Line"),
        ("Upper National Poverty Line", "Lower National Poverty Line"),
        ("Bottom 20th percentile WI", "Bottom 20th percentile WI Urban/Rural"),
        ("Quintile1", "Quintile2"),
    ],
)
def test_another_amount_year_percentile_or_kind_is_another_line(first, second):
    assert not same_line(first, second)
    assert not same_line(second, first)


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("2", 2),
        ("national", 1),
        ("National Poverty Line", 1),
        ("150", 2),
        ("$1.00", 3),
        ("$11.00/DAY(2011 PPP)", 4),
        ("1.9", 5),
        ("$1.90/día 2011 PPP2", 5),
        ("bottom 20th percentile wealth index", 6),
        ("urb", 7),
    ],
)
def test_a_line_is_named_by_its_number_its_name_or_a_part(typed, number):
    assert choose_line(pair_lines(NAMES, NAMES), typed).points == number - 1


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("2011", "ambiguous"),
        ("1.00/day 2011 PPP", "ambiguous"),  # what a shell makes of "$11.00/day 2011 PPP"
        (".90/day 2011 PPP", "unknown"),
        ("50%", "unknown"),
        ("0", "unknown"),
        ("8", "unknown"),
        ("?", "unknown"),
    ],
)
def test_a_name_that_is_not_of_one_line_is_refused(typed, code):
    with pytest.raises(InputError) as caught:
        choose_line(pair_lines(NAMES, NAMES), typed)
    assert caught.value.code == f"imports.ppi_{code}_line"


def test_without_a_line_they_are_listed(book, refusal):
    book["Look-up Tables"][HEADER][3] = "$1.25/day 2005 PPP"
    assert str(refusal(None)).splitlines()[1:] == [
        "  1. National Poverty Line",
        "  2. 150% National",
        "  3. $2.15/day 2017 PPP (the look-up table calls it $1.25/day 2005 PPP)",
        "  4. Bottom 20th Percentile",
    ]


@pytest.mark.parametrize("name", [LINES[2], "$1.25/day 2005 PPP"])
def test_a_line_with_two_names_stops_under_either_and_keeps_the_one_given(
    book, imported, refusal, name
):
    book["Look-up Tables"][HEADER][3] = "$1.25/day 2005 PPP"
    assert refusal(name).code == "imports.ppi_conflicts"
    lookup = imported(name, accept_conflicts=True).card.lookup[0]
    assert (lookup.line, lookup.likelihoods[0]) == (name, 0.8)


def test_columns_in_another_order_are_paired_by_name(book, imported, refusal):
    for row in book["Look-up Tables"][HEADER:-2]:
        row[1:] = [row[3], row[1], row[4]]
    assert [imported(line).card.lookup[0].likelihoods[0] for line in (1, 3, 4)] == [0.9, 0.8, 0.5]
    assert refusal(2, accept_conflicts=True).code == "imports.ppi_line_lacks_lookup"
