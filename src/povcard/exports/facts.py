"""The plain facts that the page and the workbook ask for."""

from povcard.scoring.facts import OTHER, source_question

__all__ = ["OTHER", "source_question"]
