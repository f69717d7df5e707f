"""Lets the program run its own functions, and traces a step afterwards by running it again.

`watcher` keeps the last calls in a `journal`, with `snapshots` of the variables that they began
with. `alarms` looks at their results and at those snapshots. `replay` runs chosen calls again, on
copies of the variables. `effects` finds what else a function touches, and `tapes` stands in for it.
"""
