"""What the lowest versions of the dependencies lack. `make test-lowest` runs the tests on those."""

from importlib.metadata import version

import ml_dtypes

IS_KERAS_2 = version("keras").startswith("2.")
# TensorFlow 2.15 pins an ml-dtypes that is older than these.
MISSING_DTYPES = {
    name for name in ("float4_e2m1fn", "int2", "uint2") if not hasattr(ml_dtypes, name)
}


def weight_path(model, weight):
    """Keras 2 leaves the model out."""
    return weight if IS_KERAS_2 else f"{model}/{weight}"
