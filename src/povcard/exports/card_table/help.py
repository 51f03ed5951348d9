"""The help that a card table gives: on each sheet, on each column and on each setting."""

from povcard.core.messages import tr


def steps() -> list[str]:
    """Return the instructions at the top of the sheet of help."""
    return [
        tr("Edit this workbook and save it. Then make a card of it with the command:"),
        tr("povcard import card.xlsx -o card.json"),
        tr("To drop a question, delete its rows on the sheet 'card'. To add one, add its rows."),
        tr(
            "To merge answers, delete all but one of their rows. In that row, list all their "
            "values with semicolons, or widen the range."
        ),
        tr(
            "To translate, add columns such as 'question (fr)' and 'answer (fr)'. A question's "
            "wording is needed on only one of its rows."
        ),
        tr(
            "If the card was fitted to a survey, any change but of wording, cut-off or bands needs "
            "a refit. Leave a new question's points empty for the refit to fill in."
        ),
        tr("You may sort the rows, and add columns of notes or any sheet or column listed below."),
    ]


def sheet_help() -> dict[str, str]:
    """Say what each sheet holds."""
    return {
        "card": tr("A row for each answer. A score is the sum of a household's points."),
        "settings": tr("The name, the direction, the cut-off and the constant."),
        "look-up": tr("Optional. The likelihood of poverty at each score, for each poverty line."),
        "bands": tr("Optional. Named ranges of scores, such as tiers or quintiles."),
        "groups": tr("Optional. Groups, such as urban and rural, that have their own questions."),
        "questions": tr("Optional. A row for each question, with the numbers that it accepts."),
        "values": tr("Optional. The labels that the codes have in data files."),
        "facts": tr("Optional. The plain facts that are asked, from which expressions compute."),
        "member facts": tr("Optional. The plain facts that are asked about each member."),
        "stops": tr("Optional. The running totals at which an interview ends early."),
        "stop look-up": tr("The likelihood of poverty at each running total, for those who stop."),
    }


def column_help(sheet: str) -> dict[str, str]:
    """Say what goes in each column of a sheet."""
    own = {
        "look-up": {"up to": tr("The last score of the row. It may be left out.")},
        "stop look-up": {"up to": tr("The last running total of the row. It may be left out.")},
        "bands": {
            "from": tr("The band's lowest score, or amount of predicted welfare."),
            "up to": tr("Its highest, included. One limit between two bands is enough."),
        },
        "values": {"answer": tr("The wording of a value that is one of several in its answer.")},
        "stops": {
            "column": tr("The question after which the interview may end."),
            "cut-off": tr("The cut-off for which the rule was made. Do not change it."),
        },
    }
    return _answer_help() | _question_help() | _other_help() | own.get(sheet, {})


def _answer_help() -> dict[str, str]:
    return {
        "group": tr("The name of a group, as on the sheet 'groups'."),
        "column": tr("The question's short name, which heads its column in a file of households."),
        "question": tr("The question as it is asked."),
        "answer": tr("The answer as it is read out. Grey text is automatic."),
        "points": tr("The answer's points. They may be negative or have decimals."),
        "values": tr("What a file holds for this answer, such as 3; 4. If empty, its wording."),
        "from": tr("For a number: the least that gets these points."),
        "below": tr("For a number: where the range ends, not included. For 1 or 2, write 3."),
        "blank": tr("Yes, if a household with an empty cell gets these points."),
        "type": tr(
            "'coefficient' gives the points times the number. 'per step' gives them for each "
            "full step above 'from'."
        ),
        "up to": tr("The last whole number of a range, or the number at which steps end."),
        "step": tr("For points per step: the size of a step. It is 1 if empty."),
        "base": tr("For points per step: the points at 'from'. They are 0 if empty."),
        "order": tr("Keeps the order when rows are sorted. An empty cell follows the row above."),
    }


def _question_help() -> dict[str, str]:
    return {
        "kind": tr("A number, a choice, an ordered choice, or yes/no. It is found if empty."),
        "least": tr("A lower number leaves the household unscored."),
        "most": tr("A higher number leaves the household unscored."),
        "whole": tr("Yes, for a count or a whole amount."),
        "also": tr("Numbers that are real answers, though a file labels them."),
        "missing codes": tr("Values that leave a household unscored, such as 98; 99."),
        "fractions": tr("Whether a fraction is allowed, if 'whole' is not to decide that."),
        "expression": tr("How the answer is computed from plain facts, such as LN(size)."),
        "members": tr("How it is computed from a file of members, such as age < 15."),
        "cost": tr("0 for what is known without asking. It is 1 if empty."),
        "concealable": tr("Yes, if a household could hide this."),
    }


def _other_help() -> dict[str, str]:
    return {
        "score": tr("The score at which the row starts, or a range such as 0-4."),
        "likelihood": tr("Such as 0.776 or 77.6%. Name the poverty line in the header's brackets."),
        "band": tr("The band's name."),
        "cut-off": tr("The least poor score that is eligible. With 'predicts', it is in money."),
        "constant": tr("Points that every household starts with."),
        "label": tr("The code's label in data files, which must agree with it. Do not translate."),
        "accepted": tr("No, for a labelled code that leaves a household unscored."),
        "used by": tr("The question that this row is for. If empty, all that use the fact."),
        "skip blanks": tr("Yes, if a member with an empty cell is passed over."),
        "eligible up to": tr("Stop, eligible, if the total so far is this or less."),
        "not eligible from": tr("Stop, not eligible, if the total so far is this or more."),
    }


def setting_help() -> dict[str, str]:
    """Say what each setting is."""
    return {
        "name": tr("The card's title."),
        "direction": tr("Required. If the poorer get more points, choose 'higher is poorer'."),
        "cut-off": _other_help()["cut-off"],
        "constant": _other_help()["constant"],
        "predicts": tr("'welfare' or 'log welfare', if the score is a formula for that."),
        "unit": tr("Whether poverty rates count households or people."),
        "id column": tr("The column that identifies a household in a file."),
        "size column": tr("The column of household size."),
        "group column": tr("The column that puts a household in a group."),
        "group question": tr("The question that asks for the group."),
        "group expression": tr("How the group is computed from plain facts."),
        "language": tr("The language of the wording whose header names none."),
        "checksum": tr(
            "Ties the points to their look-up. Clear it only to use a look-up of your own."
        ),
    }
