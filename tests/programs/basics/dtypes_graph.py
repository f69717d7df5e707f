"""One tf.function with one Reshape, named <dtype>_<kind>, per case. Usage: dtypes_graph.py DUMP"""
import json
import sys
import tensorflow as tf
from dtype_cases import as_tensor, cases
tf.random.set_seed(0)
tf.debugging.experimental.enable_dump_debug_info(
    sys.argv[1], tensor_debug_mode="FULL_TENSOR", circular_buffer_size=-1)
for dtype, kind, array in cases():
    name = dtype + "_" + kind

    def case(x):
        tf.raw_ops.Reshape(tensor=x, shape=tf.constant(array.shape, tf.int32), name=name)

    try:
        tf.function(case, autograph=False)(as_tensor(tf, dtype, array))
        print(json.dumps([name, "ok"]), flush=True)
    except Exception as error:
        print(json.dumps([name, "fails", repr(error)[:200]]), flush=True)
