"""Statistics on arrays: ROC curves, regressions, survey variance and resampling."""
