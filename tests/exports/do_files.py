"""Runs the part of Stata's language that the export writes, by the rules of Stata's manual.

It keeps the traps: macros expand inside quotes, a missing value is greater than every number and
counts as true, a new variable is a 32-bit float, and text and numbers never mix. Any other command
or function is an error.
"""

import operator
import re
import unicodedata
from itertools import count

import numpy as np

DOT = 2.0**1023  # "."; .a to .z lie above it
NAME = r"[^\W\d]\w{0,31}"
TOKEN = re.compile(rf'\s*("[^"]*"|[0-9.]+(?:e[+-]?[0-9]+)?|r\(N\)|{NAME}|[=!<>]=|[-+*/^&|!<>(),])')
LEVELS = [("|",), ("&",), ("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/"), ("^",)]
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
TESTS |= {">": operator.gt, ">=": operator.ge}
SUMS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
SUMS |= {"abs": np.abs, "floor": np.floor, "ln": np.log, "exp": np.exp, "sqrt": np.sqrt}
LARGEST = {"byte": 100, "long": 2_147_483_620}


class StataError(Exception):
    pass


def _real(text):
    try:
        return min(float(text), DOT)
    except ValueError:
        return DOT


ON_TEXT = {
    "ustrlower": lambda text, locale: text.lower(),
    "ustrtrim": str.strip,
    "ustrnormalize": lambda text, form: unicodedata.normalize(form.upper(), text),
    "ustrregexm": lambda text, pattern: float(bool(re.search(pattern, text))),
    "ustrregexra": lambda text, pattern, new: re.sub(pattern, new, text),
    "strpos": lambda text, part: text.find(part) + 1.0,
    "strtrim": lambda text: text.strip(" "),
    "real": _real,
}


def is_text(values):
    return values.dtype.kind == "U"


def _same_type(*values):
    if len(set(map(is_text, values))) > 1:
        raise StataError("type mismatch")


def _applied(name, *values):
    if name == "char":
        return np.array(chr(int(values[0])))
    if name == "missing":
        return (values[0] == "" if is_text(values[0]) else values[0] >= DOT) * 1.0
    if name == "cond":
        _same_type(*values[1:])
        return np.where(values[0] != 0, values[1], values[2])
    if name == "string":
        return np.array(["." if each >= DOT else f"{each:.15g}" for each in np.ravel(values[0])])
    if name == "subinstr":
        assert values[3] == DOT
        return np.char.replace(*values[:3])
    _same_type(*values)
    if name in ON_TEXT:
        rows = zip(*map(np.ravel, np.broadcast_arrays(*values)), strict=True)
        return np.array([ON_TEXT[name](*row) for row in rows])
    if name == "inlist":
        assert len(values) <= (10 if is_text(values[0]) else 250)
        return np.any([values[0] == each for each in values[1:]], axis=0) * 1.0
    if name in TESTS:
        return TESTS[name](*values) * 1.0
    if name in "&|":
        return (np.logical_and if name == "&" else np.logical_or)(*values) * 1.0
    if name == "+" and is_text(values[0]):
        return np.char.add(*values)
    with np.errstate(all="ignore"):
        result = SUMS[name](*values)
    known = np.all(np.broadcast_arrays(*(each < DOT for each in values)), axis=0)
    return np.where(known & (abs(result) < DOT), result, DOT)


class Stata:
    def __init__(self, data, labels=None):
        self.data, self.labels, self.types = dict(data), labels or {}, {}
        self.rows = len(next(iter(data.values())))
        self.macros, self.scalars, self.temporary, self.errors = {}, {"_rc": 0}, count(), []

    def do(self, text):
        lines = [line.strip() for line in text.split("\n")]
        lines = [line for line in lines if line and not line.startswith("*")]
        assert not any(mark in line for line in lines for mark in ("/*", "//"))
        self._block(iter([*lines, "}"]), True)

    def _block(self, lines, live):
        held = None
        while (line := next(lines)) != "}":
            if line == "else {":
                self._block(lines, live and {True: False, False: True}[held])
            elif opened := re.fullmatch(r"if (.*) \{", line):
                held = live and bool(self.value(self._expanded(opened[1])).flat[0])
                self._block(lines, held)
            elif live:
                self._command(self._expanded(line))

    def _expanded(self, line):
        line = re.sub(r"\$\{?\w+\}?", "", line)
        return re.sub(r"`(\w*)'", lambda name: self.macros.get(name[1], ""), line)

    def _command(self, line):
        word, _, rest = line.partition(" ")
        getattr(self, f"_run_{word}")(rest)

    def _run_version(self, rest):
        assert rest == "14"

    def _run_local(self, rest):
        name, self.macros[name] = rest.split()

    def _run_tempvar(self, rest):
        assert all(re.fullmatch(r"\w{1,31}", name) for name in rest.split())
        self.macros |= {name: f"__{next(self.temporary):06}" for name in rest.split()}

    def _run_capture(self, rest):
        try:
            self._command(rest)
            self.scalars["_rc"] = 0
        except StataError:
            self.scalars["_rc"] = 1

    def _run_confirm(self, rest):
        kind, names = re.fullmatch(r"(new |string |)variable (.*?)(?:, exact)?", rest).groups()
        for name in names.split():
            if not re.fullmatch(NAME, name) or (name in self.data) == (kind == "new "):
                raise StataError(f"{name}: confirm {kind}variable failed")
            if kind == "string " and not is_text(self.data[name]):
                raise StataError(f"{name} is numeric")

    def _run_generate(self, rest):
        kind, name, assignment = re.fullmatch(rf"(?:(\w+) )?({NAME}) = (.*)", rest).groups()
        self._run_confirm(f"new variable {name}")
        worded = kind == "str1" if kind else is_text(self._guarded(assignment)[0])
        self.data[name], self.types[name] = np.full(self.rows, "" if worded else DOT), kind
        self._run_replace(f"{name} = {assignment}")

    def _run_replace(self, rest):
        name, _, assignment = rest.partition(" = ")
        values, chosen = self._guarded(assignment)
        _same_type(values, self.data[name])
        if not is_text(values) and self.types[name] != "double":
            # A float, a byte or a long would lose something of anything else.
            known = values[values < DOT]
            assert (known % 1 == 0).all() and (abs(known) <= LARGEST[self.types[name]]).all()
        self.data[name] = np.where(chosen, values, self.data[name])

    def _run_decode(self, rest):
        name, test, new = re.fullmatch(r"(\w+) if (.*), generate\((\w+)\)", rest).groups()
        if name not in self.labels:
            raise StataError(f"{name} not labeled")
        texts = [self.labels[name].get(code, "") for code in self.data[name]]
        self.data[new] = np.where(self.value(test), texts, "")

    def _run_count(self, rest):
        self.scalars["r(N)"] = np.count_nonzero(self.value(rest.removeprefix("if ")))

    def _run_display(self, rest):
        self.errors.append(re.fullmatch(r'as error ((?:"[^"]*"| |r\(N\))+)', rest)[1])

    def _run_exit(self, rest):
        raise StataError(" ".join(self.errors))

    def _run_label(self, rest):
        assert re.fullmatch(r'variable (\w+) "[^"]{1,80}"', rest)[1] in self.data

    def _run_tabulate(self, rest):
        assert rest.removesuffix(", missing") in self.data

    def _guarded(self, text):
        tokens = self._tokens(text)
        values = self._parsed(tokens)
        chosen = self._parsed(tokens) != 0 if tokens and tokens.pop() == "if" else True
        assert not tokens, text
        return values, chosen

    def value(self, text):
        return self._guarded(text)[0]

    def _tokens(self, text):
        assert not TOKEN.sub("", text), text
        return TOKEN.findall(text)[::-1]

    def _parsed(self, tokens, level=0):
        if level == len(LEVELS):
            return self._operand(tokens)
        value = self._parsed(tokens, level + 1)
        while tokens and tokens[-1] in LEVELS[level]:
            value = _applied(tokens.pop(), value, self._parsed(tokens, level + 1))
        return value

    def _operand(self, tokens):
        token = tokens.pop()
        if token == "!":
            return (self._operand(tokens) == 0) * 1.0
        if token == "-":
            return _applied("-", np.array(0.0), self._parsed(tokens, len(LEVELS) - 1))
        if token == "(":
            (value,) = self._listed(tokens)
            return value
        if token[0] in '".0123456789':
            return np.array(
                token[1:-1] if token[0] == '"' else DOT if token == "." else float(token)
            )
        if tokens and tokens[-1] == "(":
            tokens.pop()
            return _applied(token, *self._listed(tokens))
        return np.array(self.scalars[token]) if token in self.scalars else self.data[token]

    def _listed(self, tokens):
        values = [self._parsed(tokens)]
        while (token := tokens.pop()) == ",":
            values.append(self._parsed(tokens))
        assert token == ")"
        return values
