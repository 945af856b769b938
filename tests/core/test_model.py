import numpy as np

import tabtrain as tt
from tabtrain.core.model import _BLOCK_VALUES


def test_rows_past_one_block_are_all_predicted_in_order():
    model = tt.Sequential([tt.Dense(64, "relu"), tt.Dense(2)], seed=0)
    inputs = np.random.default_rng(0).normal(size=(2 * _BLOCK_VALUES // 64 + 1, 3))
    predicted = model.predict(inputs)
    first, bias, second, offset = (np.asarray(v) for layer in model.layers for v in layer.variables)
    expected = np.maximum(inputs @ first + bias, 0) @ second + offset
    np.testing.assert_allclose(predicted, expected, atol=1e-5)
