"""A base learns one task, is frozen under a new head for another, and is then fine-tuned."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(9)
images = rng.uniform(0, 120, (192, 12, 12, 3)).astype("float32")
colours, is_striped = rng.integers(3, size=192), rng.integers(2, size=192)
for image, colour, striped in zip(images, colours, is_striped, strict=True):
    image[:: 1 + striped, :, colour] += 120

base_model = keras.Sequential(
    [
        keras.Input((12, 12, 3)),
        layers.Rescaling(scale=1 / 127.5, offset=-1),
        layers.Conv2D(8, 3, use_bias=False),
        layers.BatchNormalization(momentum=0.8),
        layers.ReLU(6.0),
        layers.SeparableConv2D(12, 3, padding="same", activation="swish"),
    ],
    name="base",
)
first = keras.Sequential([base_model, layers.GlobalMaxPooling2D(), layers.Dense(3)])
first.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
first.fit(images, colours, epochs=2)

base_model.trainable = False
inputs = keras.Input(shape=(12, 12, 3))
x = base_model(inputs, training=False)
x = layers.GlobalAveragePooling2D()(x)
x = layers.Dropout(0.2)(x)
model = keras.Model(inputs, layers.Dense(1)(x))
model.summary(show_trainable=True)
assert len(model.trainable_weights) == 2

loss = keras.losses.BinaryCrossentropy(from_logits=True)
model.compile(optimizer=keras.optimizers.Adam(0.01), loss=loss)
model.fit(images, is_striped, epochs=2)

base_model.trainable = True
model.compile(optimizer=keras.optimizers.Adam(1e-4), loss=loss)
model.fit(images, is_striped, epochs=1)
print(model.predict(images[:6]))
