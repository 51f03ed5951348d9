"""Draft a study from raw survey files, with a reason for each choice. See draft.py first."""
