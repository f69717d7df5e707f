"""A watched run is the plain run, and its replay answers as a full recording does."""

import dataclasses
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python import pywrap_tfe

from tests.record.dumps import Dump, recording
from tfdbg_sql.api.outcomes import outcome_of
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.steps import mark_step
from tfdbg_sql.record.watch import pacing
from tfdbg_sql.report.outcome import loss_words

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def explained(warehouse, folder):
    warehouse.ingest(folder)
    return dataclasses.asdict(warehouse.explain(folder.name))


def traced_steps(warehouse, op_type):
    rows = warehouse.sql(
        f"SELECT DISTINCT step FROM tensors WHERE op_type = '{op_type}' ORDER BY 1"
    )
    return [step for (step,) in rows.tuples()]


def limits(warehouse):
    return {row["kind"] for row in warehouse.query("doctor", run="run")} - {"no_source_text"}


def diverge(jit_compile=False, steps=60):
    """From step 30 Python sets a rate at which the weight grows until its square overflows."""
    weight, rate = tf.Variable([1.0, 2.0]), tf.Variable(0.1, trainable=False)

    @tf.function(jit_compile=jit_compile)
    def train(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(weight - x))
        weight.assign_sub(rate * tape.gradient(loss, weight))
        return loss

    losses = []
    for step in range(steps):
        if step == 30:
            rate.assign(100.0)
        losses.append(float(train(tf.constant([0.5, step / 100]))))
    return losses


def story(report):
    def place(one):
        return one["op_type"], one["line"], one["step"], one["health"]

    inputs, growth = map(place, report["inputs"]), report["growth"]
    sizes = [(one["step"], one["op_name"], one["magnitude"]) for one in growth]
    return report["verdict"], report["reason"], place(report["origin"]), list(inputs), sizes


@pytest.mark.parametrize("jit_compile", [False, True], ids=["plain", "xla"])
def test_a_harm_is_explained_as_in_a_full_recording(tmp_path, warehouse, jit_compile):
    with recording(tmp_path / "full"):
        diverge(jit_compile)
    with recording(tmp_path / "run", watch=True):
        losses = diverge(jit_compile)
    full, watched = (explained(warehouse, tmp_path / name) for name in ("full", "run"))

    assert watched["origin"]["step"] == losses.index(np.inf) > 32
    assert story(watched) == story(full)
    assert watched["verdict"] == "found"
    assert watched["growth"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a thread has no priority of its own")
@pytest.mark.parametrize("is_quiet", [True, False])
def test_only_a_twins_compiling_gives_way_to_xlas_workers(tmp_path, monkeypatch, is_quiet):
    calls, execute = [], pywrap_tfe.TFE_Py_Execute

    def noting(context, device, name, *rest):
        calls.append((os.fsdecode(name), os.sched_getscheduler(0)))
        return execute(context, device, name, *rest)

    monkeypatch.setattr(pywrap_tfe, "TFE_Py_Execute", noting)
    monkeypatch.setattr(pacing, "is_machine_quiet", lambda: is_quiet)
    with recording(tmp_path / "run", watch=True):
        diverge(jit_compile=True, steps=3)

    first, _last = [call for call in calls if "twin" in call[0]]
    assert [call for call in calls if call[1] == os.SCHED_IDLE] == [first] * is_quiet


def test_a_machine_is_not_quiet_while_another_process_computes():
    with subprocess.Popen(
        [sys.executable, "-c", "print(flush=True)\nwhile 1: 0"], stdout=subprocess.PIPE
    ) as busy:
        busy.stdout.readline()
        is_quiet = pacing.is_machine_quiet()
        busy.kill()

    assert not is_quiet


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({"watch": True}, [0, 26]),
        ({"watch": True, "every": 10}, [0, 10, 20, 26]),
        ({"every": 10}, [0, 10, 20]),
        ({"every": 1}, list(range(27))),
    ],
)
def test_which_steps_of_a_healthy_run_are_traced(tmp_path, warehouse, settings, steps):
    with recording(tmp_path / "run", **settings):
        losses = diverge(steps=27)

    assert explained(warehouse, tmp_path / "run")["verdict"] == "clean"
    assert traced_steps(warehouse, "Square") == steps
    sums = warehouse.sql("SELECT value FROM tensors WHERE op_name = 'Sum' ORDER BY step").tuples()
    assert [value for (value,) in sums] == pytest.approx([losses[step] for step in steps])
    if len(steps) < 27:
        results = warehouse.query("watched_results", run="run")
        assert [(row["step"], np.float32(row["value"])) for row in results] == [*enumerate(losses)]
        assert limits(warehouse) == {"sampled"}


def test_no_edge_leads_across_steps_that_were_left_out(tmp_path, warehouse):
    with recording(tmp_path / "run", watch=True):
        diverge(steps=20)
    warehouse.ingest(tmp_path / "run")
    [(last,)] = warehouse.sql("SELECT max(tensor_id) FROM tensors WHERE op_name = 'Sum'").tuples()

    assert {row["step"] for row in warehouse.query("upstream", run="run", tensor_id=last)} == {19}


def with_every_kind_of_state(log):
    tf.random.set_seed(1)
    total, generator = tf.Variable(0.0), tf.random.Generator.from_seed(2)
    batches = iter(tf.data.Dataset.range(100).map(lambda n: tf.cast(n, tf.float32)))
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    key = tf.constant(0, tf.int64)

    def noted(x):
        log.append(float(x))
        return x * 2

    @tf.function
    def train():
        for _ in tf.range(2):
            total.assign_add(tf.py_function(noted, [next(batches)], tf.float32))
        table.insert(key, table.lookup(key) + 1)
        tf.print("step", table.lookup(key))
        return total + generator.normal(()), tf.random.normal((), seed=3), tf.math.log(1300 - total)

    results = [[float(each) for each in train()] for _ in range(40)]
    return results, float(table.lookup(key)), float(next(batches)), float(generator.normal(()))


def test_a_replay_leaves_all_state_as_it_was(tmp_path, warehouse, capfd):
    plain_log, log = [], []
    plain = with_every_kind_of_state(plain_log)
    capfd.readouterr()
    with recording(tmp_path / "run", watch=True, every=7):
        watched = with_every_kind_of_state(log)
    printed = [line for line in capfd.readouterr().err.splitlines() if line.startswith("step")]
    report = explained(warehouse, tmp_path / "run")

    np.testing.assert_equal(watched, plain)
    assert log == plain_log
    assert printed == [f"step {number}" for number in range(1, 41)]
    first_nan = next(step for step, results in enumerate(plain[0]) if np.isnan(results[2]))
    assert (report["verdict"], report["origin"]["op_type"]) == ("found", "Log")
    assert report["origin"]["step"] == first_nan


@pytest.mark.parametrize("returns", [True, False], ids=["result", "variable"])
def test_a_harm_that_does_not_come_again_is_suspected(tmp_path, warehouse, returns):
    with recording(tmp_path / "run", watch=True):
        total = tf.Variable(0.0)

        @tf.function
        def draw(limit):
            root = tf.sqrt(tf.random.uniform((), seed=1) - limit)
            return root if returns else [total.assign_add(root), None][1]

        # The replay draws the first numbers of this seed again, where the program is further on.
        tf.random.set_seed(5)
        numbers = tf.function(lambda: tf.random.uniform((), seed=1))
        drawn = [float(numbers()) for _ in range(400)]
        worst = 100 + int(np.argmin(drawn[100:]))
        assert drawn[worst] * 1.001 < min(drawn[:20])
        for step in range(worst + 20):
            draw(tf.constant(drawn[worst] * 1.001 if step == worst else 0.0))
    report = explained(warehouse, tmp_path / "run")

    assert report["verdict"] == "suspected"
    assert any("stateful random ops" in caveat for caveat in report["caveats"])


def test_two_functions_that_return_nothing_and_eager_code_between(tmp_path, warehouse):
    with recording(tmp_path / "run", watch=True):
        level, total = tf.Variable(50.0), tf.Variable(0.0)
        lower = tf.function(lambda: [level.assign_sub(1.0), None][1])
        add = tf.function(lambda x: [total.assign_add(tf.sqrt(level) * x), None][1])
        for step in range(70):
            lower()
            if step == 40:
                level.assign_sub(5.0)
            add(tf.exp(1.0))
    report = explained(warehouse, tmp_path / "run")

    assert (report["verdict"], report["origin"]["op_type"]) == ("found", "Sqrt")
    assert report["origin"]["step"] == 45


def test_a_loop_that_evaluates_now_and_then(tmp_path, warehouse, capsys):
    weight = tf.Variable(1.0)

    @tf.function
    def train(x):
        with tf.GradientTape() as tape:
            loss = weight * tf.sqrt(x)
        weight.assign_sub(0.0 * tape.gradient(loss, weight))
        return loss - 9, loss

    evaluate = tf.function(lambda: -weight)
    with recording(tmp_path / "run", watch=True):
        for step in range(40):
            train(tf.constant({5: 0.25, 35: -1.0}.get(step, step + 1.0)))
            if step % 10 == 0:
                evaluate()
    warehouse.ingest(tmp_path / "run")

    assert "from step 24 on" in capsys.readouterr().err
    assert 5 not in traced_steps(warehouse, "Sqrt")
    assert [row["best_loss"] for row in warehouse.query("sweep")] == [0.5]


def test_a_nan_from_eager_code_before_the_call(tmp_path, warehouse):
    with recording(tmp_path / "run", watch=True):
        mean = tf.function(tf.reduce_mean)
        for step in range(50):
            mean(tf.math.log(tf.constant([1.0, -1.0 if step == 33 else 2.0])))
    report = explained(warehouse, tmp_path / "run")

    assert (report["verdict"], report["origin"]["op_type"]) == ("found", "Log")
    assert report["origin"]["step"] == 33


def test_the_steps_before_an_exception_are_traced(tmp_path, warehouse):
    pick = tf.function(lambda at: tf.gather(tf.exp([1.0] * 40), at))
    with pytest.raises(tf.errors.InvalidArgumentError), recording(tmp_path / "run", watch=True):
        [pick(tf.constant(at)) for at in range(99)]
    warehouse.ingest(tmp_path / "run")
    error = Dump(tmp_path / "run").annotations("error")

    assert traced_steps(warehouse, "GatherV2") == [0, *range(32, 40)]
    assert error["type"] == "InvalidArgumentError"
    assert "indices = 40 is not in [0, 40)" in error["message"]
    assert "tfdbg" not in error["message"].partition("\n")[0]


class Root(tf.keras.layers.Layer):
    def call(self, x):
        return tf.sqrt(x)


class Constant(tf.keras.optimizers.schedules.LearningRateSchedule):
    """It has no `get_config`."""

    def __call__(self, step):
        return tf.constant(0.01)


def batches(bad):
    x = np.random.default_rng(0).uniform(1, 2, (60, 4, 3)).astype("float32")
    x[bad, 1, 2] = -1
    return x, x.sum(axis=2, keepdims=True)


def fit_arrays(model, x, y):
    model.fit(x.reshape(-1, 3), y.reshape(-1, 1), batch_size=4, shuffle=False, verbose=0)


def fit_epochs_of_a_dataset(model, x, y):
    data = tf.data.Dataset.from_tensor_slices((x, y)).repeat()
    model.fit(data, steps_per_epoch=20, epochs=3, validation_data=(x[0], y[0]), verbose=0)


def train_on_batch(model, x, y):
    for batch in zip(x, y, strict=True):
        model.train_on_batch(*batch)


@pytest.mark.filterwarnings("ignore:`shuffle=True`")
@pytest.mark.parametrize(
    ("train", "steps_per_execution", "watch"),
    [
        (fit_arrays, 1, True),
        (fit_epochs_of_a_dataset, 4, True),
        (fit_arrays, 7, False),
        (train_on_batch, 1, True),
    ],
)
def test_under_keras_the_step_is_the_batch(tmp_path, warehouse, train, steps_per_execution, watch):
    with recording(tmp_path / "run", watch=watch):
        model = tf.keras.Sequential([tf.keras.Input((3,)), Root(), tf.keras.layers.Dense(1)])
        optimizer = tf.keras.optimizers.SGD(Constant(), clipnorm=9.0)
        model.compile(optimizer, "mse", steps_per_execution=steps_per_execution)
        train(model, *batches(bad=46))
    report = explained(warehouse, tmp_path / "run")

    assert (report["verdict"], report["origin"]["op_type"]) == ("found", "Sqrt")
    assert report["origin"]["step"] == 46
    assert max(traced_steps(warehouse, "Sqrt")) == 59
    assert set(warehouse.sql("SELECT name, value FROM hyperparameters").tuples()) >= {
        ("loss", "mse"),
        ("optimizer.learning_rate", "Constant"),
        ("optimizer.clipnorm", "9.0"),
    }


def test_the_screen_tells_when_the_last_batch_is_not_typical(tmp_path, warehouse):
    with recording(tmp_path / "run", watch=True):
        model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
        model.compile(tf.keras.optimizers.SGD(0.0), "mae", steps_per_execution=3)
        y = np.array([2.0] * 24 + [0.5], "float32")
        model.fit(np.zeros((25, 1)), y, batch_size=1, shuffle=False, verbose=0)
    warehouse.ingest(tmp_path / "run")

    [said] = map(loss_words, outcome_of(warehouse, "run").losses)
    assert said == "From 2 at step 0 to 0.5 at step 24 (one batch; the last 10 average 1.85)"
    assert limits(warehouse) <= {"sampled"}


def train_eagerly(marks, spoils_weight=False):
    weight = tf.Variable(20.5)
    for step in range(30):
        if marks:
            mark_step(step)
        with tf.GradientTape() as tape:
            loss = weight + 0 * tf.sqrt(weight)
        weight.assign_sub(tape.gradient(loss, weight) + (0 * loss if spoils_weight else 0))


def test_eager_training_is_recorded_in_full_and_says_so(tmp_path, warehouse, capsys):
    with recording(tmp_path / "run", watch=True):
        train_eagerly(marks=False)
    report = explained(warehouse, tmp_path / "run")

    assert capsys.readouterr().err.count("Cannot watch eager code") == 1
    assert traced_steps(warehouse, "Sqrt") == list(range(30))
    assert (report["verdict"], report["origin"]["step"]) == ("found", 21)
    assert not any("Only some steps" in caveat for caveat in report["caveats"])


@pytest.mark.parametrize(("every", "spoils_weight"), [(10, False), (25, False), (25, True)])
def test_eager_steps_that_are_left_out_leave_the_verdict_open(
    tmp_path, warehouse, every, spoils_weight
):
    with recording(tmp_path / "run", every=every):
        train_eagerly(marks=True, spoils_weight=spoils_weight)
    report = explained(warehouse, tmp_path / "run")

    assert traced_steps(warehouse, "Sqrt") == list(range(0, 30, every))
    assert report["verdict"] == "suspected"
    assert ("in steps that were not traced" in report["reason"]) == spoils_weight
    assert any("an eager step that was left out" in caveat for caveat in report["caveats"])


def test_a_function_that_cannot_be_run_again_is_traced_as_it_runs(tmp_path, warehouse, capsys):
    @tf.function
    def total(numbers):
        return tf.sqrt(numbers.reduce(0.0, tf.add))

    with recording(tmp_path / "run", watch=True):
        for _ in range(3):
            total(tf.data.Dataset.from_tensor_slices([1.0, 3.0]))
    warehouse.ingest(tmp_path / "run")

    assert capsys.readouterr().err.count("Cannot watch total, since it has the op Reduce") == 1
    assert traced_steps(warehouse, "Sqrt") == [0, 1, 2]


def test_the_dump_grows_only_by_the_scalars(tmp_path):
    sizes = []
    for steps in (100, 2100):
        with recording(tmp_path / str(steps), watch=True):
            double = tf.function(lambda x: 2 * x)
            for step in range(steps):
                double(tf.constant(float(step)))
        sizes.append(sum(file.stat().st_size for file in (tmp_path / str(steps)).iterdir()))

    assert (sizes[1] - sizes[0]) / 2000 < 30


def test_a_branch_that_untraced_steps_took_is_not_called_untaken(tmp_path, warehouse):
    @tf.function
    def choose(step):
        return tf.cond(step == 10, lambda: tf.negative(step, name="rare"), lambda: step)

    with recording(tmp_path / "run", watch=True):
        for step in range(30):
            choose(tf.constant(step))
    warehouse.ingest(tmp_path / "run")

    [row] = warehouse.query("why_not_run", run="run", op="rare")
    assert row["reason"] == "not_recorded"


@pytest.mark.parametrize("every", [0, -1, 2.5])
def test_every_takes_a_whole_number(tmp_path, every):
    with pytest.raises(TfdbgSqlError, match="whole number"), recording(tmp_path, every=every):
        pass


def watched(tmp_path, warehouse, program, **settings):
    with recording(tmp_path / "run", watch=True, **settings):
        program()
    report = explained(warehouse, tmp_path / "run")
    assert "recorder_failed" not in limits(warehouse)
    return report


def test_a_replay_sees_a_table_as_it_was(tmp_path, warehouse):
    def program():
        table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
        log = tf.function(lambda key: tf.math.log(table.lookup(key)))
        for key in tf.range(20, dtype=tf.int64):
            table.insert(key, 2.0)
            log(key)
            table.remove(key)

    assert watched(tmp_path, warehouse, program)["verdict"] == "clean"


@pytest.mark.parametrize("is_returned", [False, True])
def test_a_harm_that_only_a_replay_comes_to_is_not_found(tmp_path, warehouse, is_returned):
    def program():
        tf.random.set_seed(0)
        draw = tf.function(lambda: tf.random.uniform((), seed=1))
        _, second = draw(), draw()
        total = tf.Variable(0.0)

        @tf.function
        def step(is_last):
            is_second = tf.random.uniform((), seed=1) == second
            root = tf.sqrt(tf.where(is_second & is_last, -1.0, 1.0))
            total.assign_add(0.0 if is_returned else root)
            return root if is_returned else 0.0

        for number in range(21):  # The last step is the second that the twin runs.
            step(tf.constant(number == 20))

    report = watched(tmp_path, warehouse, program)

    # Of a result, the dump keeps the program's own.
    assert report["verdict"] == ("clean" if is_returned else "suspected")
    assert is_returned or "program itself did not" in str(report["caveats"])


def test_heavy_eager_work_on_a_result_leads_back_into_its_call(tmp_path, warehouse):
    def program():
        weight = tf.Variable(tf.ones((1500, 1500)))
        gradient = tf.function(lambda x: weight * 0 + tf.sqrt(x))
        for step in range(5):
            given = gradient(tf.constant(2.5 - step))
            weight.assign_sub(0.1 * (given / (tf.abs(given) + 1e-3)) + 0.0)

    report = watched(tmp_path, warehouse, program)

    assert (report["verdict"], report["origin"]["op_type"]) == ("found", "Sqrt")
    assert report["origin"]["step"] == 3


def test_a_variable_that_python_spoils_within_a_call_is_noticed(tmp_path, warehouse):
    def program():
        weight = tf.Variable([1.0, 1.0])

        def add_root(x):
            weight.assign_add([tf.sqrt(x)] * 2)
            return 0.0

        update = tf.function(lambda x: tf.py_function(add_root, [x], tf.float32))
        for step in range(30):
            update(tf.constant(20.5 - step))

    assert watched(tmp_path, warehouse, program)["verdict"] == "suspected"


def test_random_numbers_go_on_when_eager_training_begins_and_ends(tmp_path):
    def program():
        tf.random.set_seed(1)
        weight, draws = tf.Variable(1.0), []
        early, late = (tf.function(lambda: tf.random.uniform(())) for _ in range(2))
        draws += [float(early()) for _ in range(3)]
        with tf.GradientTape() as tape:
            loss = weight * weight
        tape.gradient(loss, weight)
        return draws + [float(each()) for _ in range(12) for each in (early, late)]

    with recording(tmp_path, watch=True):
        draws = program()

    assert draws == program()


def test_a_finite_result_whose_sum_overflows_is_no_harm(tmp_path, warehouse):
    def program():
        tf.function(lambda x: x * 2)(tf.ones((300, 300), tf.float16))

    assert watched(tmp_path, warehouse, program)["verdict"] == "clean"


def test_calls_of_several_threads(tmp_path, warehouse):
    def program():
        weight = tf.Variable(tf.ones((300, 300)))
        total = tf.function(lambda x: tf.reduce_sum(x @ weight @ weight))
        total(weight + 0)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(total, [tf.ones((300, 300))] * 90))

    assert watched(tmp_path, warehouse, program, every=5)["verdict"] == "clean"


def test_a_run_that_was_cut_off_is_not_clean(tmp_path, warehouse):
    with recording(tmp_path / "run", every=4):
        diverge(steps=30)
        report = explained(warehouse, tmp_path / "run")

    assert traced_steps(warehouse, "Square")
    assert report["verdict"] == "unknown"


def test_steps_that_were_left_out_are_told_of_beside_a_function_that_is_not_watched(
    tmp_path, warehouse
):
    total = tf.function(lambda numbers: numbers.reduce(0.0, tf.add))
    double = tf.function(lambda values: values * 2)  # No scalar and no variable tells of its calls.
    with recording(tmp_path / "run", watch=True):
        total(tf.data.Dataset.from_tensor_slices([1.0, 3.0]))
        for _ in range(30):
            double(tf.ones(3))
    warehouse.ingest(tmp_path / "run")

    assert limits(warehouse) == {"sampled", "unwatched"}


def test_a_run_is_not_whole_while_a_call_is_held_back(tmp_path, warehouse):
    noise = tf.function(lambda: tf.random.normal([3]))
    with recording(tmp_path / "run", watch=True):
        noise()  # So it is watched from now on.
        for _ in range(20):
            train_on = tf.Variable(noise())
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(train_on)
            tape.gradient(loss, train_on)
    warehouse.ingest(tmp_path / "run")

    notes = warehouse.sql("SELECT value FROM annotations WHERE key = 'is_whole' ORDER BY wall_time")
    assert [value for (value,) in notes.tuples()] == ["false", "true", "false", "true"]


def test_a_total_that_is_reset_between_segments_is_no_invention(tmp_path, warehouse):
    with recording(tmp_path / "run", watch=True):
        total = tf.Variable(0.0, trainable=False)
        add = tf.function(lambda x: total.assign_add(tf.sqrt(x)) + 0)
        for _ in range(4):
            total.assign(0.0)
            for _ in range(8):
                add(tf.constant(-1.0))

    assert explained(warehouse, tmp_path / "run")["verdict"] == "found"


@pytest.mark.parametrize("settings", [{"watch": True}, {"every": 50}])
@pytest.mark.parametrize("number", [0.0, -1.0])
def test_a_variable_that_was_made_in_untraced_steps(tmp_path, warehouse, number, settings):
    with recording(tmp_path / "run", **settings):
        weight = tf.Variable([1.0, 1.0])
        train = tf.function(lambda: weight.assign_add([1.0, 1.0]))
        for step in range(80):
            train()
            if step == 20:
                late = tf.Variable(tf.math.log(tf.fill([2], number)), trainable=False)
        tf.function(lambda: weight.assign_add(late * 2))()

    report = explained(warehouse, tmp_path / "run")
    assert report["verdict"] == "suspected"
    assert "in steps that were not traced" in report["reason"]


@pytest.mark.parametrize("made_at", [0, 20])
def test_a_mask_stays_a_mask_whenever_it_is_made(tmp_path, warehouse, made_at):
    with recording(tmp_path / "run", watch=True):
        weight = tf.Variable([1.0, 1.0])
        train = tf.function(lambda: weight.assign_add([1.0, 1.0]))
        for step in range(80):
            if step == made_at:
                mask = tf.Variable([0.0, -np.inf], trainable=False)
            train()
        tf.function(lambda: weight + mask)()

    assert explained(warehouse, tmp_path / "run")["verdict"] == "clean"
