"""Makes a twin of each finished function, which computes the same and traces its tensors.

The program's own functions stay as they are; `twins` hands out the one to call in their place.
`liveness` finds the ops that would run. `plain` adds a call that traces each `stretch` of them,
by default as a `bundle`. XLA cannot compile that, so `compiled` has a function return a log, which
`log_reader` writes out.
"""
