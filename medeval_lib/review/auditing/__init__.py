"""The audit of printed tables: one file for each kind of rule."""
