"""The columns that Kobo, ODK Central and Survey Solutions add to the answers that they export."""

from collections import Counter
from collections.abc import Collection, Sequence

FINGERPRINT = "card_fingerprint"
"""The column in which a form that povcard exported records its card."""

PARENT_KEYS = {"_parent_index": "_index", "PARENT_KEY": "KEY"}
"""Maps a repeat's column that names its parent row to the parent's column that it refers to."""

_CENTRAL = frozenset(
    (
        *("SubmissionDate", "KEY", "PARENT_KEY", "SubmitterID", "SubmitterName", "Status"),
        *("AttachmentsPresent", "AttachmentsExpected", "ReviewState", "DeviceID", "Edits"),
        *("FormVersion", "meta-instanceID", "meta-instanceName", "meta-audit"),
    )
)
_KOBO = frozenset(
    (
        *("_id", "_uuid", "_submission_time", "_validation_status", "_notes", "_status", "_tags"),
        *("_submitted_by", "__version__", "_index", "_parent_index", "_parent_table_name"),
        *("meta/instanceID", "meta/rootUuid"),
    )
)
_DEVICE = frozenset(("start", "end", "today", "deviceid", "username", "phonenumber", "audit"))
_SURVEY_SOLUTIONS = frozenset(
    (
        *("interview__key", "interview__id", "interview__status", "assignment__id"),
        *("has__errors", "sssys_irnd"),
    )
)
SERVER_WORDS = _DEVICE | {"Status", "Edits", "DeviceID"}
"""The names of a server's columns that a form's own question may have too."""


def is_repeat(headers: Collection[str]) -> bool:
    """Return whether a table is a form's repeat, such as its list of members."""
    return any(name in headers for name in PARENT_KEYS)


def server_columns(headers: Collection[str]) -> set[str]:
    """Return the headers that a server added. In any other file, `Status` is a question."""
    names = set(headers)
    found = names & (_KOBO | _SURVEY_SOLUTIONS)
    found |= names & {f"X{name}" for name in _KOBO}  # R puts an X before a leading underscore.
    found |= {name for name in names if name.startswith(("_submission_", "_version_"))}
    if len(central := names & _CENTRAL) > 1 and central - SERVER_WORDS:
        found |= central
    return found | (names & _DEVICE) if found else found


def with_numbered_copies(header: Sequence[str]) -> list[str]:
    """Number the columns of a form's export that share a label, so that each can be read."""
    if FINGERPRINT not in header:
        return list(header)
    uses, seen, numbered = Counter(header), Counter[str](), []
    for name in header:
        seen[name] += 1
        numbered.append(f"{name} (copy {seen[name]})" if name and uses[name] > 1 else name)
    return numbered
