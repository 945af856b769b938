"""One tower reads both of a pair, and its two codes say whether they are of a kind."""

import keras
import numpy as np
from keras import layers, ops, regularizers

rng = np.random.default_rng(14)
centres, kinds = rng.normal(size=(4, 10)), rng.integers(4, size=(2, 320))
left, right = (centres[kinds] + 0.3 * rng.normal(size=(2, 320, 10))).astype("float32")
is_same = (kinds[0] == kinds[1]).astype("float32")

tower = keras.Sequential(
    [
        layers.Dense(16, activation="tanh", kernel_regularizer=regularizers.l2(1e-3)),
        layers.Dense(6),
    ]
)
first, second = keras.Input((10,)), keras.Input((10,))
codes = [tower(first), tower(second)]
distance = ops.square(layers.Subtract()(codes))
likeness = layers.Dot(axes=1, normalize=True)(codes)
outputs = layers.Dense(1, activation="sigmoid")(layers.Concatenate()([distance, likeness]))

model = keras.Model([first, second], outputs)
model.compile(optimizer=keras.optimizers.Adam(0.01), loss="binary_crossentropy", metrics=["acc"])
model.fit([left, right], is_same, epochs=3, sample_weight=1 + 2 * is_same)
print(model.predict([left[:6], right[:6]]), is_same[:6])
