"""`povcard.roc` and `povcard.regress`: statistics on any table, with its survey design."""
