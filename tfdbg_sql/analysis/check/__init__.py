"""Judges a run: `doctor` its recording, and the gate its program."""
