-- title: The ops whose outputs a layer returns outside Keras's `evaluate` and `predict`

FROM internal.signal_links WHERE kind = 'output' AND split NOT IN ('evaluate', 'predict');
