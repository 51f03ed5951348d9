"""The command that writes a blank card table."""

from povcard.cli.common import AsJson, Force, OutputFile, command


@command
def template(output: OutputFile, force: Force = False, as_json: AsJson = False) -> None:
    """Write a blank card table, in which to enter your own criteria and weights."""
