"""`diff` of functions and eager code without a model, as `record` records them."""

import numpy as np
import pytest
import tensorflow as tf

from tests.compare.models import X

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def test_another_way_is_a_note_and_hides_no_change(diff, recorded, warehouse, line_of):
    def program(first, second, offset=1.0):
        @tf.function
        def scaled(x):
            y = tf.tanh(x * first * second)  # way
            return y + offset  # offset

        return lambda: [scaled(tf.constant(X)) for _ in range(2)]

    report = diff(program(2.0, 4.0), program(4.0, 2.0))
    assert (report.verdict, f"(line {line_of('way')})" in report.notes[0]) == ("identical", True)
    with recorded("both"):
        program(4.0, 2.0, offset=1.5)()
    assert warehouse.diff("old", "both").origin["line"] == line_of("offset")


def test_an_eager_value_counts_although_its_mean_is_taken(diff):
    report = diff(*(lambda a=axis: tf.reduce_mean(tf.reverse(X, [a])) for axis in (0, 1)))
    assert report.verdict == "different"


def test_an_op_on_the_last_eager_value_counts(diff):
    assert diff(lambda: tf.sin(X), lambda: -tf.sin(X)).origin["op_type"] == "Neg"


def test_a_change_of_order_is_followed_past_ops_that_do_not_show_it(diff, line_of):
    def program(axis):
        @tf.function
        def scored(x):
            flipped = tf.reverse(x, [axis])  # flip
            return tf.matmul(tf.abs(flipped), np.float32([range(6)]).T)

        return lambda: scored(tf.constant(X))

    assert diff(program(0), program(1)).origin["line"] == line_of("flip")
