"""The card as an XLSForm, for ODK and KoboToolbox."""
