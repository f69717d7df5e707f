"""Listens in on Keras. Its own code runs as it would, whatever becomes of the listener."""

import functools
from collections.abc import Callable
from typing import Any

from tfdbg_sql.record.patches import Patches
from tfdbg_sql.record.steps import arguments_of_fit
from tfdbg_sql.record.training.layers import kind_of
from tfdbg_sql.record.training.observer import Observer

Tell = Callable[[Callable[[Observer], object]], None]  # Runs a function on the present observer.


def follow_modules(tf: Any, tell: Tell, patches: Patches) -> None:
    patches.wrap(tf.Module, "__init__", functools.partial(_make_layer, tell))


def follow_keras(keras: Any, tell: Tell, patches: Patches) -> None:
    def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
        if hasattr(owner, name):  # Keras 2 and 3 each lack some.
            patches.wrap(owner, name, functools.partial(around, tell))

    wrap(keras.layers.Layer, "__init__", _make_layer)
    wrap(keras.layers.Layer, "__call__", _call_layer)
    wrap(getattr(keras, "Operation", None), "symbolic_call", _make_operation)
    optimizer = keras.optimizers.Optimizer
    wrap(optimizer, "__init__", _make_optimizer)
    if hasattr(optimizer, "stateless_apply"):
        wrap(optimizer, "apply", _apply)
        wrap(optimizer, "_get_current_learning_rate", _work_out_rate)
        wrap(optimizer, "scale_loss", _scale_loss)
        wrap(keras.optimizers.LossScaleOptimizer, "scale_loss", _scale_loss)
    else:
        wrap(optimizer, "apply_gradients", _apply_pairs)
        wrap(keras.optimizers.legacy.Optimizer, "apply_gradients", _apply_pairs)
        for scaler in keras.mixed_precision.LossScaleOptimizer.__subclasses__():
            wrap(scaler, "get_scaled_loss", _scale_loss)
    wrap(keras.callbacks.CallbackList, "on_train_batch_begin", _begin_batch)
    for event, listener in _LISTENERS.items():
        wrap(keras.callbacks.CallbackList, event, functools.partial(_call_back, listener))


def _make_layer(tell: Tell, original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    original(layer, *args, **kwargs)
    is_named = bool(kwargs.get("name")) or any(isinstance(each, str) for each in args)
    tell(lambda observer: observer.layers.made(layer, is_named))


def _call_layer(tell: Tell, original: Any, self: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`layers` knows this frame by its name, and finds the layer in it."""
    try:
        outputs = original(self, *args, **kwargs)
    except Exception as error:
        tell(functools.partial(Observer.layer_raises, error=error))
        raise
    tell(lambda observer: observer.layer_returns(self, args, outputs))
    return outputs


def _make_operation(tell: Tell, original: Any, self: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not kind_of(self):
        tell(lambda observer: observer.layers.operations.made(self))
    return original(self, *args, **kwargs)


def _make_optimizer(tell: Tell, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> None:
    original(optimizer, *args, **kwargs)
    tell(lambda observer: observer.optimizer_made(optimizer))


def _apply(
    tell: Tell, original: Any, optimizer: Any, grads: Any, trainable_variables: Any = None
) -> Any:
    given = None if trainable_variables is None else list(trainable_variables)
    variables = given or getattr(optimizer, "_trainable_variables", [])
    tell(lambda observer: observer.update_begins(optimizer, list(grads), variables))
    result = original(optimizer, grads, given)
    tell(Observer.update_ends)
    return result


def _apply_pairs(
    tell: Tell, original: Any, optimizer: Any, grads_and_vars: Any, *args: Any, **kwargs: Any
) -> Any:
    pairs = list(grads_and_vars)
    gradients, variables = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    tell(lambda observer: observer.update_begins(optimizer, gradients, variables))
    result = original(optimizer, pairs, *args, **kwargs)
    tell(Observer.update_ends)
    return result


def _work_out_rate(tell: Tell, original: Any, optimizer: Any) -> Any:
    rate = original(optimizer)
    tell(lambda observer: observer.rate_given(rate))
    return rate


def _scale_loss(tell: Tell, original: Any, optimizer: Any, loss: Any) -> Any:
    scaled = original(optimizer, loss)
    tell(lambda observer: observer.loss_scaled(scaled, loss))
    return scaled


def _call_back(
    listener: Any, tell: Tell, original: Any, callbacks: Any, *args: Any, **kwargs: Any
) -> Any:
    tell(lambda observer: listener(observer, callbacks, *args, **kwargs))
    return original(callbacks, *args, **kwargs)


def _begin_batch(tell: Tell, original: Any, *args: Any, **kwargs: Any) -> None:
    original(*args, **kwargs)  # A callback may set the learning rate.
    tell(lambda observer: observer.fit.batch_begins())


_LISTENERS: dict[str, Callable[..., None]] = {
    "on_train_begin": lambda o, callbacks, logs=None: o.fit.begins(callbacks, arguments_of_fit()),
    "on_epoch_begin": lambda o, _, epoch, logs=None: o.fit.epoch_begins(epoch),
    "on_train_batch_end": lambda o, _, batch, logs=None: o.fit.batch_ends(logs or {}),
    "on_test_batch_begin": lambda o, _, batch, logs=None: o.fit.validation_batch_begins(batch),
    "on_test_end": lambda o, callbacks, logs=None: o.fit.validated(callbacks, logs or {}),
    "on_train_end": lambda o, _, logs=None: o.fit.ends(),
}
