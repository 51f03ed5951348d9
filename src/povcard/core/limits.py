"""Sizes well above real use. Input past one is refused at once."""

MAX_COLUMNS = 32_767
MAX_SHEET_CELLS = 200_000_000  # of a worksheet, up to its last row and its last column
MAX_CARD_BYTES = 20_000_000
MAX_STUDY_BYTES = 2_000_000
MAX_INDICATORS = 5_000
MAX_DISTINCT_ANSWERS = 1_000  # of an indicator that is not a number
MAX_CHOICES = 200  # of a select_multiple question
MAX_QUESTIONS = 200  # of a card, or of one group's card
MAX_GROUPS = 100
MAX_LINES = 50
MAX_POINTS = 1_000_000_000  # of one answer, either side of zero
MAX_WHOLE_POINTS = 1_000_000  # With more, a sum of points might not fit a 32-bit integer.
MAX_UNITS = 1_000  # steps of a question with points per unit
MAX_FORMULA_CHARACTERS = 10_000
MAX_FORMULA_DEPTH = 100
MAX_REGRESSORS = 2_000  # columns of one regression, with each category counted
MAX_REGRESSION_CELLS = 250_000_000  # rows times those columns
MAX_AREAS = 200_000  # that have quotas of their own
MAX_MEMBERS = 95  # of a household, unless its card says; 96 to 99 are the usual missing codes
MAX_BUDGETS = 100  # of one simulation
MAX_BANDS = 100  # of scores: named on a card, or each with its own transfer
MAX_DRAWS = 100_000
MAX_WORKBOOK_FORMULAS = 2_000_000
MAX_ROUNDS = 100  # of a light survey
YEARS = range(1900, 2700)  # of a survey; the Thai calendar is past 2500


MAX_CELL_CHARACTERS = 32_767
