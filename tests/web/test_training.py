"""The curves, the model and the list of runs, on a model that real Keras trained."""

import re
import runpy

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from playwright.sync_api import expect

from tests.record.dumps import recording
from tests.versions import IS_KERAS_2
from tests.web.browsing import PHONE, on_screen, wait_until_whole, width
from tests.web.serving import serving
from tfdbg_sql import Warehouse

pytestmark = pytest.mark.slow

X = np.random.default_rng(0).uniform(1, 2, (280, 3)).astype("float32")
BAD_STEP = 65
RATES = {"slow": 0.0005, "fast": 0.01}
SCOPED = """import tensorflow as tf
@tf.function
def part(x):
    with tf.name_scope("model/tower/{}/multi_head_attention/query_projection/dense"):
        return tf.tanh(x)
"""


class Block(layers.Layer):
    def __init__(self, name):
        super().__init__(name=name)
        self.inner = layers.Dense(3, "tanh", name="inner")

    def call(self, x):
        return x + self.inner(x)


class LoggedBlock(Block):
    def call(self, x):
        return tf.math.log(self.inner(x) - 2)


def model_of(rate):
    keras.utils.set_random_seed(0)
    body = [layers.Lambda(tf.math.log, name="log"), Block("first"), Block("second")]
    body.append(layers.Dropout(1e-9, name="drop"))
    model = keras.Sequential([keras.Input((3,)), *body, layers.Dense(1, name="head")], name="net")
    model.compile(keras.optimizers.SGD(rate), "mse")
    return model


def classifier(*head, **options):
    model = keras.Sequential([keras.Input((3,)), *head], name="net")
    model.compile("sgd", "sparse_categorical_crossentropy", **options)
    return model


def scores():
    fixed = keras.initializers.RandomNormal(seed=0)
    return layers.Dense(4, "softmax", kernel_initializer=fixed, name="last")


def slope_of(factor):
    @tf.custom_gradient
    def doubled(x):
        return x * 2, lambda upstream: upstream * factor

    return tf.function(lambda x: tf.gradients(doubled(x), x))


def train_all(folder):
    spoiled = X.copy()
    spoiled[4 * BAD_STEP, 0] = -1
    with recording(folder / "broken"):
        held_out = X[:4], X[:4, :1]
        model_of(0.01).fit(spoiled, X[:, :1], 4, verbose=0, shuffle=False, validation_data=held_out)
    for name, rate in RATES.items():
        with recording(folder / name):
            model_of(rate).fit(X[:16], X[:16, :1], 4, verbose=0, shuffle=False)
    with recording(folder / "loop"):
        x = tf.constant(1001.0)
        for _ in range(4):
            x += 0.25
    with recording(folder / "late"):
        model_of(0.01).fit(X[:8], X[:8, :1], 4, verbose=0, validation_data=(-X[:4], X[:4, :1]))
    with recording(folder / "nested"):
        keras.Sequential([keras.Input((3,)), LoggedBlock("block")]).predict(X[:4], verbose=0)
    labels = np.arange(len(X)) % 4
    with recording(folder / "fused"):
        classifier(scores()).fit(X[:8], labels[:8], 4, verbose=0, shuffle=False)
    with recording(folder / "apart"):
        head = layers.Dense(4, name="logits"), layers.Activation("softmax", name="last")
        classifier(*head).fit(X, labels, 4, verbose=0)
    with recording(folder / "measured"):
        classifier(scores(), metrics=["accuracy"]).fit(X[:8], labels[:8], 4, verbose=0)
    for factor in 2, 3:
        with recording(folder / f"slope{factor}"):
            slope_of(factor)(tf.constant(X))
    with recording(folder / "namesakes"):
        for part in "encoder", "decoder":
            (file := folder / part / "model.py").parent.mkdir()
            file.write_text(SCOPED.format(part))
            runpy.run_path(str(file))["part"](tf.constant(1.0))
    Warehouse(folder / "site.duckdb").ingest(folder)


@pytest.fixture(scope="module")
def site(made_once):
    with serving(Warehouse(made_once("trained", train_all) / "site.duckdb")) as served:
        yield served


def test_a_layers_figures_are_numpys(site):
    """Of the first step, whose weights are known."""
    model, batch = model_of(RATES["fast"]), X[:4]
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(batch) - batch[:, :1]) ** 2)
    block = model.get_layer("first")
    gradient, weight = (
        np.linalg.norm(np.concatenate([np.ravel(each) for each in arrays]))
        for arrays in (tape.gradient(loss, block.weights), block.weights)
    )
    output = block(np.log(batch)).numpy()
    first = site.warehouse.query("layer_health", run="fast", layer_path="net/first").dicts()[0]
    assert [
        first[key] for key in ("output_size", "gradient_norm", "update_ratio")
    ] == pytest.approx(
        [np.sqrt(np.mean(output**2)), gradient, RATES["fast"] * gradient / weight], rel=1e-3
    )
    curve = site.warehouse.query("scalar_curves", run="fast", points=2).dicts()[0]
    assert (curve["step"], curve["last_step"]) == (0, 1)
    assert float(loss) in (pytest.approx(curve["low"]), pytest.approx(curve["high"]))


def test_layer_edges_have_a_join_for_each_skip_connection(site):
    edges = site.warehouse.query("layer_edges", run="broken").dicts()
    ends = [(e["source_path"], e["source_join"], e["layer_path"], e["taker_join"]) for e in edges]
    assert {(a + "+" * bool(i), b + "+" * bool(j)) for a, i, b, j in ends} == {
        ("net/log", "net/first/inner"),
        ("net/log", "net/first+"),
        ("net/first/inner", "net/first+"),
        ("net/first+", "net/second/inner"),
        ("net/first+", "net/second+"),
        ("net/second/inner", "net/second+"),
        ("net/second+", "net/drop"),
        ("net/drop", "net/head"),
    }
    assert len(edges) == 8


def test_the_origin_is_marked_where_the_loss_goes_nan(site, page):
    mark = site.warehouse.query("training_marks", run="broken").dicts()[0]
    assert (mark["layer"], mark["step"], mark["is_training_step"]) == ("log", BAD_STEP, True)
    page.goto(site.address("/run", run="broken"))
    expect(page.locator("main > .card").first).to_have_id("training")
    expect(page.locator("#training figcaption")).to_contain_text(["loss", "learning_rate"])
    loss = page.locator("#training .plot").first
    expect(loss.locator(".legend")).to_contain_text("validation")
    mark, first_nan = (loss.locator(part).first.bounding_box() for part in (".mark", ".strip.nan"))
    assert first_nan["x"] < mark["x"] + mark["width"] / 2 < first_nan["x"] + first_nan["width"]


def test_an_output_is_three_clicks_from_the_run(site, page):
    page.goto(site.address("/run", run="broken"))
    page.get_by_role("link", name="Model").click()
    expect(page.locator(".node.nan.chosen")).to_contain_text("log")
    row = page.locator(".heat tr", has_text="second/inner")
    row.get_by_title(re.compile("^steps 20 to 21")).click()
    page.get_by_role("link", name="step 21", exact=True).click()
    expect(page.locator(".subject")).to_contain_text("second/inner/Tanh")
    expect(page.locator(".card .facts").first).to_contain_text("step 21")


def test_a_softmax_that_never_ran_says_so_and_has_its_logits(site):
    asked = {"path": "net/last", "step": 0}
    [logits] = site.json("/layer", run="fused", **asked)["logits"]
    kernel, bias = classifier(scores()).get_weights()
    expected = X[:4] @ kernel + bias
    assert [logits["min_value"], logits["max_value"]] == pytest.approx(
        [expected.min(), expected.max()], rel=1e-5
    )
    measured = site.json("/layer", run="measured", **asked)  # Its metric takes the softmax.
    assert ([row["op_type"] for row in measured["outputs"]], measured["logits"]) == (
        ["Softmax"],
        [],
    )


@pytest.mark.parametrize(
    ("run", "cell", "maker"), [("fused", "step 1:", "last"), ("apart", "steps 0 to 1:", "logits")]
)
def test_its_logits_are_three_clicks_from_the_run(site, page, run, cell, maker):
    page.goto(site.address("/run", run=run))
    page.get_by_role("link", name="Model").click()
    page.locator(".heat tr", has_text="last").get_by_title(cell).click()
    expect(page.locator(".card").first).to_contain_text("Its softmax never ran")
    page.locator(".places tr").last.get_by_role("link").click()
    expect(page.locator(".subject")).to_contain_text(re.compile(f"{maker}.*/BiasAdd"))
    expect(page.locator(".card .facts").first).to_contain_text("step 1")


def test_the_model_folds_and_leads_to_weights_line_and_ops(site, page):
    page.goto(site.address("/model", run="broken", step=3))
    expect(page.locator(".node.finite")).to_have_count(5)
    page.get_by_label("Fold first").click()
    expect(page.locator(".node .op")).to_have_text(["log", "▸ first", "inner", "drop", "head"])
    expect(page.locator(".join")).to_have_count(1)
    page.get_by_label("Unfold first").click()
    expect(page.locator(".join")).to_have_count(2)
    page.get_by_label("Search").fill("DENSE")
    page.keyboard.press("Enter")
    expect(page.locator(".heat tbody th")).to_have_text(["first/inner", "second/inner", "head"])
    page.get_by_role("link", name="Gradient norm").click()
    page.locator(".node.match", has_text="head").click()
    weights = ["head/kernel", "head/bias"] if IS_KERAS_2 else ["kernel", "bias"]
    expect(page.locator("#weights td.op")).to_have_text(weights)
    expect(page.locator("#weights .others")).to_have_count(0)
    expect(page.locator("#line .marked")).to_contain_text('name="head"')
    expect(page.locator("tbody .gradient").first).to_be_visible()
    page.get_by_role("link", name="No gradients").click()
    expect(page.locator("tbody .gradient")).to_have_count(0)
    page.set_viewport_size(PHONE)
    assert width(page) == PHONE["width"]
    page.get_by_role("link", name="In the model").click()
    assert width(page) == PHONE["width"]
    assert page.locator(".heat tbody td").first.bounding_box()["width"] >= 24


def test_an_unfolded_layer_shows_that_it_is_the_origin_and_its_untrained_weights(site, page):
    page.goto(site.address("/model", run="nested"))
    expect(page.locator(".node.finite")).to_contain_text("inner")
    page.locator(".frame.nan.chosen").get_by_text("origin · NaN").click()
    expect(page.locator("#weights .others td")).to_contain_text(["kernel", "bias"])


def test_runs_are_sorted_by_a_result_and_their_curves_overlaid(site, page):
    varied = [c["name"] for c in site.warehouse.query("run_columns") if c["value_count"] > 1]
    assert "optimizer.learning_rate" in varied and "optimizer" not in varied
    page.goto(site.address("/"))
    losses = {row["run"]: row["final_loss"] for row in site.warehouse.query("sweep")}
    finite = ["fast", "slow", "late", "fused", "apart", "measured"]
    rising = [*sorted(finite, key=losses.get), "broken"]
    names = page.locator("tr:has([data-label=final_loss]:not(:empty)) td.name > .strong")
    page.get_by_role("link", name="final_loss").click()
    expect(names).to_have_text(rising)
    page.get_by_role("link", name="final_loss").click()
    expect(names).to_have_text(rising[::-1])
    for name in RATES:
        page.get_by_label(f"Curves of {name}").check()
    page.get_by_text("Columns", exact=True).click()
    page.get_by_label("best_loss").check()
    page.get_by_role("button", name="Overlay curves").click()
    expect(page.locator("#overlay .plot").first.locator(".line")).to_have_count(2)
    expect(page.locator("#overlay figcaption").last).to_have_text(re.compile("rate.*logarithmic"))
    expect(page.locator("thead")).to_contain_text("best_loss")
    expect(page.locator("tbody tr", has_text="slow")).to_contain_text("0.0005")


def test_a_loops_values_have_the_digits_that_tell_them_apart(site, page):
    page.goto(site.address("/tensors", run="loop", search="AddV2"))
    expect(page.locator("tbody")).to_contain_text(
        re.compile(r"1001.25.*1001.5.*1001.75.*1002", re.S)
    )
    [first, *_] = site.json("/tensors", run="nested", search="Sub")["tensors"]["rows"]
    assert f"{first['max_value']:.7g}<" in site.page("/tensor", run="nested", id=first["tensor_id"])


def test_a_harm_in_validation_is_shown_there_and_not_in_training(site, page):
    page.goto(site.address("/run", run="late"))
    page.locator(".answer").get_by_role("link", name="log", exact=True).click()
    expect(page.get_by_label("Split")).to_have_value("evaluate")
    expect(page.locator(".places .health")).to_have_class(re.compile("nan"))
    function = "test_function" if IS_KERAS_2 else "one_step_on_data (evaluate)"
    assert set(page.locator("td.clipped").all_inner_texts()) == {function}
    page.goto(site.address("/model", run="late", split="train"))
    expect(page.locator(".node.finite")).to_have_count(5)
    expect(page.locator(".node.chosen")).to_have_count(0)
    page.goto(site.address("/model", run="late", split="validation"))
    if IS_KERAS_2:  # There a dropout that is off runs an Identity.
        expect(page.locator(".node .op")).to_have_text(["log", "inner", "inner", "drop", "head"])
    else:
        expect(page.locator(".node .op")).to_have_text(["log", "inner", "inner", "head"])
        expect(page.locator("#graph")).to_contain_text("return their input here: drop")
    [log] = site.warehouse.sql("FROM origins WHERE run = 'late'")
    page.goto(site.address("/source", run="late", file=log["file_path"], line=log["line"]))
    rows = page.locator(".line-ops tbody tr").all_inner_texts()
    assert len(set(rows)) == len(rows) and any(function in row for row in rows)


def test_compare_says_that_a_run_went_nan_and_marks_its_curve(site, page):
    page.goto(site.address("/compare", baseline="apart", candidate="broken"))
    expect(page.locator(".harm")).to_contain_text("The candidate was harmed")
    expect(page.locator(".answer")).to_contain_text(f"loss goes NaN in step {BAD_STEP}")
    expect(page.locator(".mark.run1 text")).to_have_text("NaN")


def test_compare_does_not_take_a_gradient_for_its_forward_op(site, page):
    page.goto(site.address("/compare", baseline="slope2", candidate="slope3"))
    expect(page.locator(".answer h2")).to_contain_text("in the gradient")


def test_a_phone_shows_what_was_changed_and_how_each_layer_fares(site, page):
    page.set_viewport_size(PHONE)
    page.goto(site.address("/compare", baseline="slow", candidate="fast"))
    wait_until_whole(page)
    assert on_screen(page.locator("tr", has_text="optimizer.learning_rate").locator("td").last)
    assert on_screen(page.get_by_role("cell", name="update differs from step 0").first)
    expect(page.locator("tr", has_text="head").locator("td").last).to_have_text("1 or more")


def test_names_that_end_alike_read_differently(site, page):
    page.goto(site.address("/tensors", run="namesakes", search="Tanh"))
    expect(page.locator("td.name")).to_contain_text(["encoder", "decoder"])
    expect(page.locator("td .place")).to_have_text(["encoder/model.py:5", "decoder/model.py:5"])
