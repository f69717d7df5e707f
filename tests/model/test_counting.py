"""The batched counters give what a plain loop gives, however the sequence is cut."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tfdbg_sql.model.counting import ElementCounter, RepeatCounter, RoundCounter

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)
batches = st.lists(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2)), min_size=1), min_size=1
)


def in_batches(counter, cut, second):
    arrays = (np.array(batch, np.int64).T for batch in cut)
    return [n for keys, other in arrays for n in counter.count(keys, second(keys, other)).tolist()]


def is_marker(keys, _=None):
    return keys < 3


@SEEDED
@given(batches)
def test_repeats_start_over_in_each_period(cut):
    last, expected = {}, []
    for key, period in sum(cut, []):  # noqa: RUF017
        before, count = last.get(key, (None, 0))
        last[key] = period, count + 1 if before == period else 0
        expected.append(last[key][1])
    assert in_batches(RepeatCounter(), cut, lambda _, periods: periods) == expected


@SEEDED
@given(batches)
def test_a_round_ends_when_a_marker_comes_again(cut):
    seen, number, expected = set(), 0, []
    for key in (key for batch in cut for key, _ in batch):
        if key in seen:
            seen, number = set(), number + 1
        if is_marker(key):
            seen.add(key)
        expected.append(number)
    assert in_batches(RoundCounter(), cut, is_marker) == expected


@SEEDED
@given(batches)
def test_an_element_is_the_count_of_the_last_marker(cut):
    counts, number, expected = Counter(), 0, []
    for key in (key for batch in cut for key, _ in batch):
        if is_marker(key):
            number = counts[key]
            counts[key] += 1
        expected.append(number)
    assert in_batches(ElementCounter(), cut, is_marker) == expected
