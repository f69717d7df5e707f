"""A sentence for each fact of `diff`."""

from collections.abc import Callable
from typing import Any

from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.words import ending, named_op

_SENTENCES = {
    # Why the origin is the first to differ.
    "call_result": "The call's result differs, and the dumps show no op within it that does.",
    "replaces": "It stands where the baseline has {op}.",
    "changed_constant": "A constant has changed.",
    "new_input": "It takes its input from {op}, which is new.",
    "lost_input": "In the baseline it took its input from {op}.",
    "other_variable": "The variable was given another value before this read.",
    "untraced_write": "The variable differs as this step begins. The runs parted before, perhaps "
    "in a step that was not traced.",
    "untraced_result": "This is the first result that differs. Its step was not traced in both "
    "runs, so to see the op, record them without --watch and --every.",
    "first_scalar": "Of the scalars that could be compared, this is the first that differs. To see "
    "the layer or the op, record the runs without --watch and --every.",
    "other_argument": "It was given another value.",
    "other_data": "The data differ: this is the first batch cut from them that shows it.",
    "other_draws": "It draws other random numbers: see that both runs set the same seed.",
    "unseen_inputs": "The dump does not show its input {inputs}, which may differ.",
    "unnamed_input": "It takes an input that the dump does not show, which may differ.",
    "equal_inputs": "Its inputs agree, so its attributes, its wiring or its kernel differ.",
    "similar_inputs": "Its inputs agree in their {compared_by}, though their values may not.",
    "changed_setting": "The layer was set up in another way: {settings}.",
    "changed_optimizer": "The optimizer was set up in another way: {settings}.",
    "changed_loss": "The loss was set up in another way: {settings}.",
    "other_outputs": "It returns another number of tensors than in the baseline.",
    "lost_layer": "In the baseline a further layer follows, and gives another result.",
    "of_trained": "Its weights are updated in only one of the runs.",
    "new_layer": "The baseline has no such layer.",
    "first_weight": "The runs start from other weights.",
    "of_weight": "The weight differs as this step begins, though its updates were as large.",
    "of_input": "The model is given other data.",
    "of_target": "The loss is given other targets.",
    "of_output": "This is the first layer whose output differs.",
    "moving_statistics": "It is the first layer that differs. Here it uses its moving averages.",
    "fused_variance": "It is the first layer that differs. Here it uses its moving averages: for "
    "images, Keras 2 scales the variance that it keeps by n / (n - 1), and Keras 3 does not.",
    "of_loss": "The loss differs, though no layer's output does.",
    "of_gradient": "The gradient differs, though the loss does not.",
    "of_rate": "The learning rate differs.",
    "of_update": "The update differs, though the gradient does not: look at the optimizer.",
    "of_new_weight": "The update is as large as the baseline's, and has another direction.",
    "of_final_weight": "It was set anew after its last update, as `restore_best_weights`, "
    "`use_ema` and `set_weights` do, and so ends with another value.",
    "other_order": "Its range, mean and variance agree, and its elements stand in another order.",
    "leaves_numbers": "In {band} it is not finite, and the baseline's is.",
    "of_metric": "This figure differs, though the loss does not.",
    "drift": "This looks like drift: the error starts at the size of rounding, grows "
    "smoothly, and passes the tolerance in step {step}. To gate such runs, raise --rtol, or give "
    "repeats with --repeat.",
    "leaves_band": "In {band} its {quantity} is {value:.4g}. The repeats have {usual:.4g}, "
    "and their spread allows {low:.4g} to {high:.4g}.",
    # Notes.
    "other_build": "Keras built other graphs for the two runs, so its own ops do not count: the "
    "layers, losses and weights speak for them.",
    "other_way": "Some ops differ to no effect on any result, first {op}.",
    "drift_before": "Before that, drift from rounding passes the tolerance in step {step}.",
    "new_op": "Your own code has new ops, first {op}.",
    # Why the runs are incomparable.
    "no_tensors": "Run {run} holds no tensors.",
    "no_tensor_mode": "Run {run} was recorded in NO_TENSOR mode, which holds nothing to compare.",
    "replay_differs": "The traced steps of run {run} were run again with other random numbers or "
    "results, so their tensors are not the program's. No scalar that could be compared differs. "
    "Record without --watch and --every.",
    "steps_out_of_line": "One run has lost its first steps, so the steps of the two cannot be "
    "lined up.",
    "too_little_compared": "What could be compared agrees, but it stands for only {share:.0%} of "
    "the tensors of one run.",
    "nothing_in_common": "The runs ({modes}) recorded nothing in common of the same op in the "
    "same step.",
    # What a verdict does not cover.
    "same_run": "The run was compared with itself.",
    "blind_spot": "Only {measure} compared, so the values may {verdict}. "
    "`tfdbg-sql record SCRIPT` records magnitudes.",
    "unmatched_ops": "In one run, {share:.0%} of the tensors come from ops that have no recorded "
    "match in the other.",
    "ops_not_compared": "Ops were added or removed. Their own values have nothing to be compared "
    "with.",
    "other_steps": "The baseline has steps {old[first_step]} to {old[last_step]}, the candidate "
    "{new[first_step]} to {new[last_step]}. Those in common were compared.",
    "only_traced_steps": "Only the few steps that both runs traced were compared.",
    "traced_steps_and_results": "The few steps that both runs traced were compared, and of the "
    "others the scalar results.",
    "only_scalars": "Traced steps drew other random numbers or gave other results when they were "
    "run again, so no tensor or weight was compared.",
    "uncertain_match": "The match of this op between the runs is uncertain; `op_matches` has the "
    "evidence.",
    "one_sign": "Only one element changed its sign, which rounding alone can do to one near zero.",
    "unseeded": "If the runs are not seeded alike, they cannot agree. Record the baseline four "
    "times more, and name those runs with --repeat.",
    "layer_before": "The output of layer {layer}, just before, is not in both runs. The difference "
    "may begin there.",
    "few_repeats": "A spread takes two repeats that are finite and as long as both runs. From step "
    "{first_step} on there are fewer.",
    "other_length": "In the baseline, {split} takes {old:,} batches, and in the candidate {new:,}.",
    "other_time": "The runs call {split} at other times, so not all of its results were compared.",
    "no_bands": "The repeats were not used: not all the runs have a loss or a layer's output from "
    "`tfdbg-sql record` in the same steps.",
    "lone_scalars": "Only one of the runs has these scalars, so they were not compared: {names}.",
    "common_steps": "One run is longer. The {count:,} steps that both have were compared.",
    "by_statistics": "Layers and large tensors count by their statistics and order, in which a "
    "small change of a few elements is lost.",
    "by_spread": "The sizes of losses, metrics, outputs, weights, gradients and updates were held "
    "against {count:,} bands, set for {rate:.0%} false alarms.",
    "band_of_loss": "A change within them does not show, such as a last loss from {low:.3g} to "
    "{high:.3g}. More repeats narrow them.",
    "last_executions": "The steps of run {run} count from the first that was kept, so they line up "
    "only with a run of the same length and ops.",
    "finding": "Run {run}: {message}",
}
_STRETCH = "steps {first_step} to {last_step}"
# The words for the details that do not go into a sentence as they are.
_PHRASES: dict[str, Callable[[Any], str | None]] = {
    "op": lambda op: named_op(op) + (f" (line {op['line']})" if op["line"] else ""),
    "settings": lambda rows: ", ".join(map(setting_change, rows)),
    "band": lambda band: (
        "step {first_step}" if band["first_step"] == band["last_step"] else _STRETCH
    ).format_map(band),
    "inputs": lambda names: " or ".join(f"`{name}`" for name in names),
    "modes": lambda modes: " and ".join(dict.fromkeys(map(str, modes))),
    "verdict": {"identical": "still differ", "different": "part earlier"}.get,
    "measure": {
        "counts": "counts of elements by sign and finiteness were",
        "finiteness": "whether each tensor is finite was",
        "shapes": "dtypes and shapes were",
    }.get,
}


def sentence(fact: Fact) -> str:
    phrases = {key: say(fact.details[key]) for key, say in _PHRASES.items() if key in fact.details}
    return _SENTENCES[fact.kind].format_map(fact.details | phrases)


def setting_change(row: Row) -> str:
    old, new = (ending("unset" if row[k] is None else row[k], 40) for k in ("before", "after"))
    return f"{row['name']} {old} to {new}"
