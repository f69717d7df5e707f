"""The settings of a run, as names and texts."""

import inspect
import platform
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals

Settings = Iterator[tuple[str, object]]

_OPTION = re.compile(r"--?([A-Za-z][^=\s]*)(?:=(.*))?", re.DOTALL)
_OF_FIT = (
    "batch_size",
    "epochs",
    "steps_per_epoch",
    "validation_split",
    "class_weight",
    "validation_batch_size",
    "validation_steps",
)


def as_text(value: object) -> str:
    """A rate of 0.001 comes back from its float32 variable as 0.0010000000474974513."""
    if isinstance(value, float | np.floating):
        with np.errstate(over="ignore"):
            narrow = np.float32(value)
        return repr(float(str(narrow)) if float(narrow) == float(value) else float(value))
    return str(value)


def of_process() -> Settings:
    yield "version.python", platform.python_version()
    yield "version.tensorflow", tf.__version__
    for name in ("tf_keras", "keras"):
        if version := getattr(sys.modules.get(name), "__version__", None):
            yield "version.keras", version
            break
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    if hasattr(shell, "kernel"):  # Its arguments name a connection file, new each time.
        return
    words = sys.argv[1:]
    yield "arguments", shlex.join(words) or None
    rest = []
    while words:
        word, *words = words
        if not (option := _OPTION.fullmatch(word)):
            rest.append(word)
        elif option[2] is None and words and not _OPTION.fullmatch(words[0]):
            yield f"arguments.{option[1]}", words.pop(0)
        else:
            yield f"arguments.{option[1]}", True if option[2] is None else option[2]
    yield "arguments.rest", shlex.join(rest) or None


def of_optimizer(optimizer: Any, prefix: str) -> Settings:
    yield prefix, type(optimizer).__name__
    try:
        config = optimizer.get_config()
    except Exception:  # A schedule of the user's need not have a config.
        config = _held_arguments(optimizer)
    yield from _flattened(prefix, {key: config[key] for key in config if key != "name"})


def of_model(model: Any) -> Settings:
    yield "loss", _described(loss := getattr(model, "loss", None))
    yield from _tuning("loss", loss)
    yield "jit_compile", bool(getattr(model, "jit_compile", False))
    at_once: Any = getattr(model, "steps_per_execution", None)
    with internals.unnoticed():  # Keras 2 has it in a variable.
        at_once = int(at_once.numpy()) if hasattr(at_once, "numpy") else at_once  # In Keras 2.
    yield "steps_per_execution", at_once


def of_training_on_batch() -> Settings:
    """Those of the model whose `train_on_batch` is running, if one is."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        is_training = frame.f_code.co_name == "train_on_batch"
        if is_training and hasattr(model := frame.f_locals.get("self"), "compute_loss"):
            yield from of_model(model)
            return


def of_fit(arguments: Mapping[str, Any]) -> Settings:
    plain = (name for name in _OF_FIT if isinstance(arguments.get(name), int | float | dict))
    yield from ((name, arguments[name]) for name in plain)


def _held_arguments(owner: Any) -> dict[str, Any]:
    """A stand-in for a config: the arguments of its constructors that it holds as attributes."""
    held = vars(owner) | dict(vars(owner).get("_hyper", {}))  # Keras 2's legacy optimizers.
    makers = [vars(each)["__init__"] for each in type(owner).__mro__ if "__init__" in vars(each)]
    config: dict[str, Any] = {}
    for name in (name for maker in makers for name in inspect.signature(maker).parameters):
        value = held.get(name, held.get(f"_{name}"))
        if isinstance(value, int | float | str | np.number):
            config[name] = value
        elif name in ("learning_rate", "inner_optimizer") and hasattr(value, "get_config"):
            config[name] = {"class_name": type(value).__name__, "config": _held_arguments(value)}
    return config


def _flattened(prefix: str, config: Mapping[str, Any]) -> Settings:
    for key, value in config.items():
        if isinstance(value, dict) and "class_name" in value:  # Such as a schedule.
            yield f"{prefix}.{key}", value["class_name"]
            inner = value.get("config")
            yield from _flattened(f"{prefix}.{key}", inner if isinstance(inner, dict) else {})
        elif key != "name":
            yield f"{prefix}.{key}", value


def _tuning(prefix: str, loss: Any) -> Settings:
    """The arguments of a loss that are not its defaults, which differ between Keras 2 and 3."""
    if isinstance(loss, dict | list | tuple):
        for key, each in loss.items() if isinstance(loss, dict) else enumerate(loss):
            yield from _tuning(f"{prefix}.{key}", each)
    elif hasattr(loss, "reduction"):
        given = vars(loss) | getattr(loss, "_fn_kwargs", {})
        for name, param in inspect.signature(type(loss)).parameters.items():
            value = given.get(name)
            if isinstance(value, int | float | str) and name != "name" and value != param.default:
                yield f"{prefix}.{name}", value


def _described(loss: Any) -> str | None:
    if isinstance(loss, dict):
        return ", ".join(f"{key}: {_described(each)}" for key, each in loss.items())
    if isinstance(loss, list | tuple):
        return ", ".join(str(_described(each)) for each in loss)
    if loss is None or isinstance(loss, str):
        return loss
    return str(getattr(loss, "__name__", type(loss).__name__))
