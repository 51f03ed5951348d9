"""A made-up workbook in the layout of a PPI, and a Kobo download of interviews with it."""

import csv

import xlsxwriter

LINES = ["National Poverty Line", "150% National", "$2.15/day 2017 PPP", "Bottom 20th Percentile"]
REGION = "In which region does the household live?"
SIZE = "How many members are there in the household?"
STOVE = "Does the household own a stove?"
INSTRUCTION = "Count only a stove that works."
HEADER = 3  # the index of the header row on both sheets


def scorecard():
    """The lines' points total at most 101, 100, 100 and 99."""
    return [
        ["Atlantis 2020 PPI® - Scorecard"],
        [],
        [None, None, None, "Points"],
        ["No.", "Indicators", "Responses", *LINES],
        [1, REGION, "A. Coast", 21, 20, 10, 0],
        [None, None, "B. Hills", 0, 0, 0, 9],
        [None, None, "C. Lakes", 8, 5, 3, 4],
        [2, SIZE, "A. One or two", 50, 45, 55, 60],
        [None, None, "B. Three to five", 22, 20, 25, 30],
        [None, None, "C. Six or more", 0, 0, 0, 0],
        [3, STOVE, "A. Yes", 30, 35, 35, 30],
        [None, INSTRUCTION, "B. No", 0, 0, 0, 0],
        [],
        ["This card is made up."],
    ]


def lookup():
    """The likelihoods start at 90, 100, 80 and 50%, and fall by 0.8, 0.5, 0.7 and 0.5 a point."""
    percents = ([90 - 0.8 * s, 100 - 0.5 * s, 80 - 0.7 * s, 50 - 0.5 * s] for s in range(101))
    return [
        ["Atlantis 2020 PPI® - Look-up Tables"],
        [],
        [None, "Poverty Likelihood (%)"],
        ["PPI Score", *LINES],
        *([score, *(round(e / 100, 3) for e in row)] for score, row in enumerate(percents)),
        [],
        ["This card is made up."],
    ]


def sheets():
    """The instructions hold an example that looks like a card, as published ones do."""
    example = [["Step 1", "Select a poverty line."], *(row[:4] for row in scorecard()[HEADER:7])]
    return {"How to Use": example, "Scorecard": scorecard(), "Look-up Tables": lookup()}


def write_workbook(path, book=None, corner=(0, 0), finish=None):
    with xlsxwriter.Workbook(path) as file:
        for name, rows in (book or sheets()).items():
            sheet = file.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
        if finish:
            finish(file)
    return path


# Under the national line these three score 0, 30 and 101, with likelihoods of 90, 66 and 10%.
POOR = ("B. Hills", "C. Six or more", "B. No")
MIDDLE = ("C. Lakes", "B. Three to five", "B. No")
RICH = ("A. Coast", "A. One or two", "A. Yes")
BRANCHES = {"North": [POOR] * 30 + [MIDDLE] * 10, "South": [MIDDLE] * 20 + [RICH] * 20}


def write_kobo_download(path):
    """Write labels for headers and answers, quoted and between semicolons, as Kobo does."""
    header = ["Household ID [household_id]", "branch"]
    header += ["How many people live in this household? [household_size]", REGION, f"{SIZE} [q2]"]
    header += [f"{STOVE} [{INSTRUCTION}]", "card_fingerprint", "_id", "_index"]
    interviews = [(branch, each) for branch, answers in BRANCHES.items() for each in answers]
    sizes = {POOR: 7, MIDDLE: 4, RICH: 2}
    rows = [
        [f"{at:03}", branch, sizes[answers], *answers, "0123456789abcdef", 500 + at, at]
        for at, (branch, answers) in enumerate(interviews, 1)
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL).writerows([header, *rows])
    return path
