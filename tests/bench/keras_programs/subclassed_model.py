"""A subclass of Model, with a layer that makes its own weights, fits a curved surface."""

import keras
import numpy as np
from keras import layers, ops


class Linear(keras.layers.Layer):
    def __init__(self, units=32, **kwargs):
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        self.w = self.add_weight(
            shape=(input_shape[-1], self.units), initializer="random_normal", trainable=True
        )
        self.b = self.add_weight(shape=(self.units,), initializer="zeros", trainable=True)

    def call(self, inputs):
        return ops.matmul(inputs, self.w) + self.b


class WideAndDeep(keras.Model):
    def __init__(self, widths):
        super().__init__()
        self.hidden = [Linear(width) for width in widths]
        self.norm = layers.BatchNormalization(momentum=0.9)
        self.dropout = layers.Dropout(0.1)
        self.head = layers.Dense(1)

    def call(self, inputs, training=False):
        x = self.norm(inputs, training=training)
        for layer in self.hidden:
            x = ops.tanh(layer(x))
        x = self.dropout(x, training=training)
        return self.head(ops.concatenate([inputs, x], axis=-1))


rng = np.random.default_rng(8)
x_train = rng.normal(size=(400, 5)).astype("float32")
y_train = np.sin(x_train[:, 0]) * x_train[:, 1] + 0.5 * x_train[:, 2]

model = WideAndDeep([24, 12])
model.compile(
    optimizer=keras.optimizers.Adam(learning_rate=0.005),
    loss=keras.losses.Huber(delta=0.5),
    metrics=[keras.metrics.RootMeanSquaredError(), keras.metrics.MeanAbsoluteError()],
)
model.fit(x_train, y_train, epochs=3, batch_size=50)
model.summary()
print(model.evaluate(x_train, y_train), model.predict(x_train[:5]))
