import numpy as np
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from optimistree.workers import WorkerError
from optimistree.workers.ray import wire

KINDS = hnp.integer_dtypes() | hnp.floating_dtypes()
ARRAYS = st.lists(hnp.arrays(KINDS, hnp.array_shapes(min_side=0)), max_size=3).map(tuple)


@given(ARRAYS)
def test_arrays_cross_the_wire_unchanged_and_writable(arrays):
    for sent, received in zip(arrays, wire.unpack(wire.pack(arrays)), strict=True):
        np.testing.assert_array_equal(received, sent, strict=True)
        assert received.flags.writeable
        assert received.flags.aligned


@given(damaged(ARRAYS.map(wire.pack)))
def test_any_message_is_refused_or_holds_no_more_than_its_bytes(message):
    try:
        arrays = wire.unpack(message)
    except WorkerError as error:
        assert "damaged" in str(error)
    else:
        assert sum(array.nbytes for array in arrays) <= len(message)
