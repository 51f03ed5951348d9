"""The study file, and the checks of the data that it names."""

import polars as pl
import pyreadstat
import pytest
from studies import DESIGN, INDICATORS, card_of, from_counts, question, random_survey, study_of

import povcard
from povcard import InputError, Study
from povcard.card.labels import answer_label
from povcard.survey.loading import load_survey

HEAD = '[survey]\nfile = "s.csv"\nwelfare = "c"\n[lines]\nnational = 100\n'
FRAME = random_survey(0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[card]\nquestons = 5", "card: unknown key 'questons'. Did you mean 'questions'"),
        ("[indicator]\n", "Did you mean 'indicators'"),
        ("[card]\ntarget = 15", "card.target.*less than 1"),
        ("[card]\ntarget = 0.1\ncoverage = 0.5", "keep one"),
        ('[card]\nunit = "people"', "needs `size`"),
        ("[card]\nquestions = 3\naverage_questions = 5", "may not be more"),
        ('[indicators]\nx = { kind = "choice", cuts = [1] }', "indicators.x: `cuts` is for"),
        ('[indicators]\nx = { kind = "number", cuts = [2, 1] }', "must rise"),
        ('[indicators]\nx = { kind = "choice", direction = "richer" }', "has no direction"),
        ('[indicators]\nx = { kind = "number", blank = 9, missing_codes = [9] }', "both an answer"),
        ('[indicators]\nx = { kind = "choice", groups = [["a"], ["A"]] }', "twice"),
        ('[indicators]\nx = { label = "x" }', "indicators.x.kind: this key is required"),
        ('[indicators]\nc = { kind = "number" }', "defines poverty"),
        ("food = -1", "lines.food"),
        ("food = \n", "not a study's TOML.*line 6"),
        ("#" * 2_000_001, "the limit is 2,000,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_study_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(HEAD + text)
    with pytest.raises(InputError, match=message):
        Study.load(tmp_path / "study.toml")


def with_cell(column, value):
    return FRAME.with_columns(
        pl.when(pl.col("id") == 6).then(pl.lit(value)).otherwise(column).alias(column)
    )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_cell("weight", None), r"'weight' \(weight\) is blank.* 1 row, first at row 7"),
        (with_cell("weight", 0), "zero or less.*weight > 0"),
        (with_cell("weight", -3), r"zero or less in 1 row \(-3"),
        (with_cell("welfare", None), "welfare IS NOT NULL"),
        (with_cell("size", 0), "zero or less"),
        (with_cell("psu", None), r"\(cluster\) is blank"),
        (with_cell("id", 7), r"repeated in 2 rows \('7'\)"),
        (with_cell("floor", "Marble"), "`order` does not list in 1 row .'Marble'"),
        (with_cell("tv", 9), "neither yes nor no"),
        (with_cell("bill", "lots"), "not a number in 1 row .'lots'"),
        (FRAME.with_columns(welfare=500), "none of the 1,200 households are poor"),
        (FRAME.with_columns(welfare=5), "all of the 1,200 households are poor"),
        (FRAME.with_columns(psu=pl.col("id") % 3, stratum=1), "cluster"),
        (FRAME.rename({"roof": "rooof"}), "no column 'roof'. Did you mean 'rooof'"),
        (FRAME.with_columns(roof=pl.col("id")), "the limit is 1,000"),
        (FRAME.clear(), "no households"),
    ],
)
def test_faulty_data_are_refused_with_their_place(frame, message):
    with pytest.raises(InputError, match=message):
        card_of(frame, INDICATORS, DESIGN, validation="folds")


def test_where_keeps_the_design_whole_and_spares_rows_outside_it():
    frame = with_cell("welfare", None)
    survey = load_survey(study_of(frame, {}, DESIGN | {"where": "psu >= 50"}))
    assert (len(survey), survey.design.clusters) == (600, 100)


def test_lines_may_be_numbers_columns_or_on_another_welfare():
    frame = pl.DataFrame(
        {"total": [100, 400, 900], "n": [1, 2, 3], "z": [100, 201, 1], "y": [0, 9, -1]}
    )
    study = Study(
        survey={"file": frame, "welfare": "total / n", "size": "n"},
        lines={"a": "z", "b": 150, "c": {"value": 5, "welfare": "y"}},
    )
    survey = load_survey(study)
    poor = {name: sorted(survey.size[line.poor]) for name, line in survey.lines.items()}
    assert poor == {"a": [2], "b": [1], "c": [1, 3]}
    assert survey.poverty_rate() == pytest.approx(2 / 6)


def labelled(tmp_path, frame, labels, **keys):
    path = tmp_path / "survey.dta"
    pyreadstat.write_dta(frame, str(path), variable_value_labels=labels, **keys)
    return path


def test_labels_name_the_question_and_its_answers(tmp_path):
    frame = from_counts(["tv", "roof"], [(1, 1, 10, 90), (2, 2, 80, 20), (2, 3, 40, 60)])
    labels = {"tv": {1: "Oui", 2: "Non"}, "roof": {1: "Tile", 2: "Mud", 4: "Glass"}}
    path = labelled(tmp_path, frame, labels, column_labels={"tv": "Une télé ?"})
    card = card_of(
        path,
        {
            name: {"kind": kind, "always": True}
            for name, kind in (("tv", "yes_no"), ("roof", "choice"))
        },
    )
    tv = question(card, "tv")
    assert (tv.label, [answer_label(tv, each) for each in tv.answers]) == (
        "Une télé ?",
        ["Non", "Oui"],
    )
    assert [each.label for each in question(card, "roof").not_accepted] == ["Glass"]
    by_word = card.score(pl.DataFrame({"tv": ["yes", "NON", "no"], "roof": ["Tile", "mud", "3"]}))
    assert by_word["score"].null_count() == 0
    assert by_word.equals(card.score(pl.DataFrame({"tv": [1, 2, 2], "roof": [1, 2, 3]})))


def test_unlabelled_ones_and_twos_are_never_guessed():
    frame = from_counts(["tv"], [(1, 10, 90), (2, 80, 20)])
    with pytest.raises(InputError, match="say which is yes"):
        card_of(frame, {"tv": {"kind": "yes_no"}})
    for yes in (1, 2):
        card = card_of(frame, {"tv": {"kind": "yes_no", "yes": yes}})
        worded, coded = (
            card.score(pl.DataFrame({"tv": each})) for each in (["Yes", "No"], [yes, 3 - yes])
        )
        assert worded.equals(coded) and worded["score"].null_count() == 0


def test_statas_own_missing_values_never_take_the_blanks_value(tmp_path):
    frame = from_counts(["land"], [(1, 50, 10), (2, 10, 50), (None, 20, 5), (3, 2, 2)]).to_pandas()
    frame["land"] = frame["land"].astype(object).replace(3, "a")
    path = labelled(tmp_path, frame, {}, missing_user_values={"land": ["a"]})
    result = povcard.build(study_of(path, {"land": {"kind": "number", "blank": 0}}))
    (gaps,) = result.evidence.account.indicators[0].gaps
    assert (gaps.blanks, gaps.missing_codes, sum(result.evidence.unscored.values())) == (25, 4, 4)


def test_none_and_na_are_answers_and_007_is_not_7(tmp_path):
    frame = from_counts(["x"], [("None", 30, 10), ("NA", 10, 30)])
    frame.with_columns(id=pl.Series(["007", *map(str, range(1, 80))])).write_csv(tmp_path / "s.csv")
    card = card_of(tmp_path / "s.csv", {"x": {"kind": "choice"}}, {"id": "id"})
    assert [each.code for each in card.questions[0].options] == ["None", "NA"]


def test_wording_in_two_languages_scores_in_both():
    label = {"en": "Floor", "fr": "Sol"}
    floor = INDICATORS["floor"] | {
        "label": label,
        "labels": {"Earth": {"en": "Earth", "fr": "Terre"}},
    }
    card = card_of(FRAME, {"floor": floor})
    assert card.languages == ("en", "fr")
    french = card.score(pl.DataFrame({"Sol": ["Terre"]}))
    assert french["score"].null_count() == 0
    assert french.equals(card.score(pl.DataFrame({"floor": ["Earth"]})))
