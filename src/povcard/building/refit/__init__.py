"""Refit an agreed card: keep its questions and answers, and fit its points anew."""
