"""Records a TensorFlow program as a Debugger V2 dump. The only place that imports TensorFlow.

`launch` (the command) and `api/recording.py` (the `with` block) start a `session`, which puts the
hooks of `internals` in place. They call the `recorder`, whose `graph_ops` and `eager_ops` write.
"""
