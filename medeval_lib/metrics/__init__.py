"""Runs to per-item statistics to scores: one file per family of metrics, and the protocols."""
