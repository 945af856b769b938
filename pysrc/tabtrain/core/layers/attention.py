"""Multi-head scaled dot-product attention: Vaswani et al. (2017), "Attention Is All You Need"."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Unpack

import numpy as np

from tabtrain.core.arrays import Array, as_array, require_count, require_fraction
from tabtrain.core.layers.activation_layers import masked_softmax, require_mask_fits
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, find_regularizer, shape_text
from tabtrain.core.layers.dense import KernelLayer
from tabtrain.core.layers.elementwise import dropout_mask
from tabtrain.core.layers.initializers import Initializer, known_initializer
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.memory import require_memory, require_row
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


class Projection(KernelLayer):
    """A dense layer from some last axes of each step to others. Its kernel has all those axes."""

    def __init__(self, owner: "MultiHeadAttention", sizes: tuple[int, ...], name: str) -> None:
        initializers = owner.kernel_initializer, owner.bias_initializer
        penalties = owner.kernel_regularizer, owner.bias_regularizer
        super().__init__(None, owner.use_bias, *initializers, *penalties, name=name)
        self.sizes = sizes

    def build(self, input_shape: Shape) -> None:
        given, width = input_shape[2:], math.prod(self.sizes)
        self.add_kernel((math.prod(given), width), width)  # as a matrix, it has the right fans
        self.kernel.data = self.kernel.data.reshape(*given, *self.sizes)
        self.bias.data = self.bias.data.reshape(self.sizes)

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias = self.kernel, self.bias
        w = kernel.data.reshape(-1, bias.data.size)
        x = inputs.data.reshape(-1, len(w))

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = gradient.reshape(len(x), -1)
            return (
                matmul(x.T, gradient).reshape(kernel.shape) if kernel.tracked else None,
                column_sums(gradient).reshape(bias.shape) if bias.tracked else None,
                matmul(gradient, w.T).reshape(inputs.shape) if inputs.tracked else None,
            )

        z = self.multiply(x, w, bias.data.ravel()).reshape(*inputs.shape[:2], *self.sizes)
        return record(z, (kernel, bias, inputs), backward)


class MultiHeadAttention(Layer):
    """Each step of the query takes a weighted mean of the value's steps, in several heads.

    >>> import tabtrain as tt
    >>> x = np.ones((2, 5, 8))
    >>> outputs, scores = tt.MultiHeadAttention(3, 4)(x, x, return_attention_scores=True)
    >>> outputs.shape, scores.shape
    ((2, 5, 8), (2, 3, 5, 5))
    """

    input_spec: Shape = (None, "steps", "features")
    supports_masking = True
    output_shape: Any = None  # the option, in place of the property of other layers
    _scratch = 0

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: int | Sequence[int] | None = None,
        *,
        kernel_initializer: str | Initializer = "glorot_uniform",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        bias_regularizer: object = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        self.num_heads = require_count(num_heads, "num_heads")
        self.key_dim = require_count(key_dim, "key_dim")
        self.value_dim = require_count(key_dim if value_dim is None else value_dim, "value_dim")
        self.dropout = require_fraction(dropout, "dropout")
        self.use_bias = bool(use_bias)
        sizes = () if output_shape is None else np.atleast_1d(output_shape)
        self.output_shape = tuple(require_count(size, "output_shape") for size in sizes) or None
        self.kernel_initializer = known_initializer(kernel_initializer)
        self.bias_initializer = known_initializer(bias_initializer)
        self.kernel_regularizer = find_regularizer(kernel_regularizer)
        self.bias_regularizer = find_regularizer(bias_regularizer)

    def _projection(self, given: Shape, sizes: tuple[int, ...], name: str) -> Projection:
        projection = Projection(self, sizes, name)
        projection.build(given)
        return projection

    def build(self, query_shape: Shape, value_shape: Shape, key_shape: Shape | None = None) -> None:
        key_shape = key_shape or value_shape
        shapes = query_shape, key_shape, value_shape
        if not all(shape and len(shape) == 3 and shape[-1] for shape in shapes):
            raise TabtrainError(
                f"{self.label} expects a query and a value of shape (rows, steps, features). For "
                "self-attention, call it as layer(x, x)."
            )
        keys, values = (self.num_heads, self.key_dim), (self.num_heads, self.value_dim)
        self.query_dense = self._projection(query_shape, keys, "query")
        self.key_dense = self._projection(key_shape, keys, "key")
        self.value_dense = self._projection(value_shape, values, "value")
        sizes = self.output_shape or query_shape[-1:]
        self.output_dense = self._projection((None, None, *values), sizes, "attention_output")

    def scratch_size(self) -> int:
        return self._scratch

    def evens_out(self, return_attention_scores: bool) -> bool:
        """Whether a query that may see no key takes the mean of all values, or else nothing.

        Keras does the first in its fused kernel, which serves neither dropout nor scores.
        """
        return not (self.dropout or return_attention_scores)

    def _require_fit(self, query: Tensor, key: Tensor, value: Tensor) -> None:
        given = [each.shape for each in (query, key, value)]
        widths = [len(each.kernel) for each in (self.query_dense, self.key_dense, self.value_dense)]
        rows, queries, keys = len(query), query.shape[1], key.shape[1]
        if given != [(rows, *pair) for pair in zip((queries, keys, keys), widths, strict=True)]:
            raise TabtrainError(
                f"{self.label} expects a query, key and value of {widths} features, the last two "
                f"equally long, but got shapes {', '.join(map(shape_text, given))}."
            )
        scores = self.num_heads * queries * keys
        self._scratch = scores + self.num_heads * (queries + keys) * (self.key_dim + self.value_dim)
        what = f"Attention from {queries:,} steps to {keys:,}"
        require_row(self._scratch, query.dtype.itemsize, what)
        require_memory(
            4 * rows * self._scratch * query.dtype.itemsize,
            what,
            "Use shorter sequences, fewer heads or a smaller batch.",
        )

    def call(
        self,
        query: Tensor,
        value: Tensor,
        key: Tensor | None = None,
        query_mask: object = None,
        value_mask: object = None,
        key_mask: object = None,
        attention_mask: object = None,
        return_attention_scores: bool = False,
        training: bool = False,
        use_causal_mask: bool = False,
    ) -> Tensor | tuple[Tensor, Tensor]:
        key = value if key is None else key
        self._require_fit(query, key, value)
        shape = len(query), self.num_heads, query.shape[1], key.shape[1]
        masks = [np.tri(*shape[2:], dtype=bool)[None, None]] if use_causal_mask else []
        # Each mask with the axes that it lacks, of (rows, heads, queries, keys).
        for name, given, missing in (
            ("query_mask", query_mask, (1, 3)),
            ("value_mask", value_mask, (1, 2)),
            ("key_mask", key_mask, (1, 2)),
            ("attention_mask", attention_mask, None),
        ):
            if given is not None:
                masks.append(self._spread(name, as_array(given, bool), missing, shape))
        # The keys go down the scores, since numpy reduces quickly only across long runs.
        queries = self.query_dense.call(query) * self.key_dim**-0.5
        scores = self.key_dense.call(key).transpose(0, 2, 1, 3) @ queries.transpose(0, 2, 3, 1)
        mask = reduce(np.logical_and, masks).mT if masks else None
        weights = masked_softmax(scores, mask, -2, self.evens_out(return_attention_scores))
        used = weights
        if training and self.dropout:
            used = weights * dropout_mask(self.random, weights.shape, self.dropout, weights.dtype)
        means = self.value_dense.call(value).transpose(0, 2, 3, 1) @ used
        outputs = self.output_dense.call(means.transpose(0, 3, 1, 2))
        return (outputs, weights.transpose(0, 1, 3, 2)) if return_attention_scores else outputs

    def _spread(
        self, name: str, mask: Array, missing: tuple[int, ...] | None, shape: Shape
    ) -> Array:
        if missing is None:
            missing = {3: (1,), 4: ()}.get(mask.ndim, (0, 1))
        sizes = tuple(size for axis, size in enumerate(shape) if axis not in missing)
        require_mask_fits(self, name, mask, sizes)
        return np.expand_dims(mask.reshape((1,) * (len(sizes) - mask.ndim) + mask.shape), missing)
