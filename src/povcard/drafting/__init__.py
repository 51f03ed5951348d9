"""From raw survey files to the draft of a study, with a reason for each choice."""
