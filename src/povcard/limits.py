"""Sizes well above real use. Input past one is refused at once."""

MOST_COLUMNS = 32_767
MOST_CARD_BYTES = 20_000_000
MOST_STUDY_BYTES = 2_000_000
MOST_INDICATORS = 5_000
MOST_DISTINCT_ANSWERS = 1_000  # of an indicator that is not a number
MOST_CHOICES = 200  # of a select_multiple question
MOST_QUESTIONS = 200  # of a card, or of one group's card
MOST_GROUPS = 100
MOST_LINES = 50
MOST_POINTS = 1_000_000  # of one answer, either side of zero
MOST_UNITS = 1_000  # steps of a question with points per unit
MOST_FORMULA_CHARACTERS = 10_000
MOST_FORMULA_DEPTH = 100
MOST_REGRESSORS = 2_000  # columns of one regression, with each category counted
MOST_REGRESSION_CELLS = 250_000_000  # rows times those columns
MOST_AREAS = 200_000  # that have quotas of their own
MOST_MEMBERS = 95  # of a household, unless its card says; 96 to 99 are the usual missing codes
MOST_BUDGETS = 100  # of one simulation
MOST_BANDS = 100  # of scores, each with its own transfer
MOST_DRAWS = 100_000
MOST_WORKBOOK_FORMULAS = 2_000_000
MOST_ROUNDS = 100  # of a light survey
YEARS = range(1900, 2700)  # of a survey; the Thai calendar is past 2500
