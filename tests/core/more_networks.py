"""Small networks that between them use the layers for sequences, and the rest of their options.

tests/core/record_keras.py builds the same ones in Keras, so they use only its names.
"""

from tabtrain.core import layers

STEPS = {"return_sequences": True}


def _encoder_and_decoder(x):
    _, *states = layers.LSTM(2, return_state=True)(x)
    return layers.LSTM(2, **STEPS)(x, initial_state=states)


def _both_ways_with_states(x):
    x, mask = layers.Embedding(5, 2, mask_zero=True)(x), x != 0
    _, *states = layers.Bidirectional(layers.GRU(2, return_state=True))(x)
    again = layers.Bidirectional(layers.SimpleRNN(2, return_state=True, **STEPS), merge_mode=None)
    forward, backward, *last = again(x, initial_state=states, mask=mask)
    return layers.Concatenate()([*map(layers.Flatten(), (forward, backward)), *last])


def _both_ways_twice(x):
    _, *states = layers.Bidirectional(layers.LSTM(2, return_state=True))(x)
    return layers.Bidirectional(layers.LSTM(2))(x, initial_state=states)


def _cross_attention(x):
    value = layers.Dense(2)(layers.MaxPooling1D()(x))
    key = layers.Dense(4)(value)
    attention = layers.MultiHeadAttention(2, 2, 3, output_shape=(2, 1))
    outputs, scores = attention(x, value, key, return_attention_scores=True)
    return layers.Concatenate()([layers.Flatten()(outputs), layers.Flatten()(scores)])


def _masked_attention(x):
    x = layers.Embedding(5, 3, mask_zero=True)(x)
    x = layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True)
    return layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))


def _padded_queries(x):
    x = layers.Embedding(5, 3, mask_zero=True)(x)
    return layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True)


def _masked_softmax(x):
    steps = layers.Embedding(5, 3, mask_zero=True)(x)
    attention = layers.MultiHeadAttention(1, 2, dropout=0, use_bias=False)
    return attention(steps, steps, return_attention_scores=True)[1]


def _masked(*after):
    return (5,), [layers.Embedding(5, 2, mask_zero=True), *after]


def _each(*activations):
    return (3,), [layers.Dense(3, name) for name in activations]


NETWORKS = {
    "simple rnn": lambda: (
        (4, 2),
        [layers.SimpleRNN(3, **STEPS), layers.SimpleRNN(2, None, False)],
    ),
    "lstm": lambda: ((6, 2), [layers.LSTM(3, **STEPS), layers.LSTM(2, go_backwards=True)]),
    "lstm options": lambda: (
        (3, 2),
        [layers.LSTM(2, "elu", "softsign", False, go_backwards=True, **STEPS)],
    ),
    "gru": lambda: ((4, 2), [layers.GRU(3, **STEPS), layers.GRU(2, use_bias=False)]),
    "gru reset first": lambda: ((4, 2), [layers.GRU(3, reset_after=False)]),
    "initial state": lambda: ((3, 2), _encoder_and_decoder),
    "bidirectional": lambda: (
        (3, 2),
        [
            layers.Bidirectional(layers.LSTM(2, **STEPS)),
            layers.Bidirectional(layers.SimpleRNN(2, **STEPS), "mul"),
            layers.Bidirectional(layers.SimpleRNN(2), "ave"),
        ],
    ),
    "bidirectional states": lambda: ((3, 2), _both_ways_twice),
    "embedding both ways": lambda: _masked(layers.Bidirectional(layers.LSTM(2))),
    "bidirectional pair": lambda: (
        (3, 2),
        [
            layers.Bidirectional(
                layers.GRU(2), "sum", backward_layer=layers.LSTM(2, go_backwards=True)
            )
        ],
    ),
    "embedding lstm": lambda: _masked(
        layers.SpatialDropout1D(0), layers.LSTM(2, **STEPS), layers.Dense(2), layers.SimpleRNN(2)
    ),
    "embedding backwards": lambda: _masked(
        layers.GRU(2, go_backwards=True, reset_after=False, **STEPS)
    ),
    "embedding bidirectional": lambda: _masked(layers.Bidirectional(layers.LSTM(2, **STEPS))),
    "embedding states": lambda: ((5,), _both_ways_with_states),
    "embedding mean": lambda: _masked(
        layers.BatchNormalization(), layers.GlobalAveragePooling1D(keepdims=True)
    ),
    "embedding masking": lambda: (
        (5,),
        [layers.Reshape((5, 1)), layers.Masking(2), layers.SimpleRNN(2)],
    ),
    "embedding attention": lambda: ((5,), _masked_attention),
    "embedding queries": lambda: ((5,), _padded_queries),
    "embedding scores": lambda: ((5,), _masked_softmax),
    "attention": lambda: ((3, 4), lambda x: layers.MultiHeadAttention(2, 3)(x, x)),
    "cross attention": lambda: ((4, 3), _cross_attention),
    "each step": lambda: (
        (4,),
        [
            layers.RepeatVector(3),
            layers.Permute((2, 1)),
            layers.TimeDistributed(layers.Dense(2, "softmax")),
        ],
    ),
    "each frame": lambda: ((2, 3, 4, 1), [layers.TimeDistributed(layers.Conv2D(2, 2))]),
    "dilated": lambda: (
        (6, 7, 2),
        [layers.Conv2D(2, (2, 3), padding="same", dilation_rate=(3, 2))],
    ),
    "causal": lambda: (
        (7, 2),
        [
            layers.Conv1D(2, 2, padding="causal", dilation_rate=3),
            layers.Conv1D(2, 3, 2, "causal"),
            layers.DepthwiseConv1D(2, depth_multiplier=2, dilation_rate=2),
        ],
    ),
    "separable": lambda: (
        (5, 6, 2),
        [
            layers.SeparableConv2D(3, (2, 3), 2, "same", depth_multiplier=2, activation="tanh"),
            layers.GlobalMaxPooling2D(),
        ],
    ),
    "separable 1d": lambda: (
        (6, 2),
        [layers.SeparableConv1D(3, 2, dilation_rate=2, use_bias=False), layers.UpSampling1D(3)],
    ),
    "global max 1d": lambda: (
        (4, 2),
        [layers.Conv1D(3, 2), layers.GlobalMaxPooling1D(keepdims=True)],
    ),
    "transposed": lambda: (
        (2, 3, 2),
        [
            layers.Conv2DTranspose(3, (3, 4), 2, "same", activation="tanh"),
            layers.Conv2DTranspose(1, 2, (1, 2), use_bias=False),
        ],
    ),
    "transposed options": lambda: (
        (2, 2, 2),
        [
            layers.Conv2DTranspose(2, (2, 3), (3, 2), "same", (2, 0)),
            layers.Conv2DTranspose(1, (2, 3), padding="same", dilation_rate=2),
        ],
    ),
    "transposed 1d": lambda: (
        (2, 2),
        [
            layers.Conv1DTranspose(2, 2, 3),
            layers.Conv1DTranspose(2, 1, 2, "same"),
            layers.Conv1DTranspose(1, 3, 2, output_padding=1),
        ],
    ),
    "upsampling": lambda: (
        (2, 3, 2),
        [
            layers.Dense(2),
            layers.UpSampling2D((2, 3)),
            layers.SpatialDropout2D(0),
            layers.Cropping2D(((1, 0), (2, 1))),
        ],
    ),
    "bilinear": lambda: (
        (3, 2, 2),
        [layers.Dense(2), layers.UpSampling2D((2, 3), None, "bilinear")],
    ),
    "normalization": lambda: (
        (3, 2),
        [layers.Normalization(), layers.Dense(2), layers.Normalization(None, 1, 4, invert=True)],
    ),
    "normalization by step": lambda: (
        (3, 2),
        [layers.Dense(2), layers.Normalization(1, [1, 2, 3], [4, 1, 9])],
    ),
    "activation layers": lambda: (
        (2, 3),
        [layers.Dense(3), layers.ELU(), layers.LeakyReLU(), layers.Softmax(), layers.ReLU(0.4)],
    ),
    "softmax by step": lambda: ((3, 2), [layers.Dense(2), layers.Softmax(1)]),
    "activation options": lambda: (
        (4,),
        [layers.Dense(6), layers.ELU(0.5), layers.ReLU(1, 0.1, 0.3)],
    ),
    "smooth activations": lambda: _each("selu", "mish", "softsign", "relu6", "log_softmax"),
    "other activations": lambda: _each("hard_silu", "hard_sigmoid", "exponential"),
}
NOT_IN_TFJS = {
    "activation options",
    "attention",
    "bidirectional pair",
    "bilinear",
    "causal",
    "cross attention",
    "embedding attention",
    "embedding bidirectional",
    "embedding mean",
    "embedding queries",
    "embedding scores",
    "embedding states",
    "gru",
    "other activations",
    "separable 1d",
    "softmax by step",
    "transposed 1d",
    "transposed options",
}
