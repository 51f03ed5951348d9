"""Poverty rates from a light survey, their change over time, and the sample that they need."""
