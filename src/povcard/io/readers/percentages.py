"""Find the cells that a spreadsheet shows as percentages, though it stores them as fractions."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # A % in these multiplies nothing.


def is_percent_format(number_format: str) -> bool:
    """Return whether a number format shows a hundred times the stored number."""
    return "%" in _LITERAL.sub("", number_format)


def percent_styles(archive: ZipFile) -> set[int]:
    """Return the indices of an .xlsx file's cell styles that show percentages."""
    entry = next((each for each in archive.namelist() if each.endswith("styles.xml")), None)
    if entry is None:
        return set()
    styles = ElementTree.fromstring(archive.read(entry))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode", "") for each in own}
    return {
        index
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if is_percent_format(formats.get(style.get("numFmtId"), ""))
    }


def percent_text(fraction: float) -> str:
    """Write a fraction as a percentage, with all the digits that a spreadsheet keeps."""
    return f"{fraction * 100:.15g}%"
