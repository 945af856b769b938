"""A small residual network, and a second model that reads its inner features."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(12)
labels = rng.integers(3, size=192)
images = rng.normal(size=(192, 12, 12, 3)).astype("float32")
images[np.arange(192), :, :, labels] += np.linspace(0, 1.5, 12)

inputs = keras.Input(shape=(12, 12, 3), name="img")
block_1 = layers.Conv2D(8, 3, padding="same", activation="relu")(inputs)
x = layers.Conv2D(8, 3, padding="same", dilation_rate=2, use_bias=False)(block_1)
x = layers.BatchNormalization()(x)
block_2 = layers.Activation("relu", name="features")(layers.add([x, block_1]))
gate = layers.Dense(8, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(block_2))
x = layers.AveragePooling2D(2)(layers.Multiply()([block_2, gate]))
outputs = layers.Dense(3)(layers.Flatten()(x))

model = keras.Model(inputs, outputs, name="small_resnet")
model.compile(
    optimizer=keras.optimizers.SGD(learning_rate=0.02, momentum=0.9),
    loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    metrics=["acc"],
)
model.fit(images, labels, batch_size=32, epochs=3)

extractor = keras.Model(inputs=model.inputs, outputs=model.get_layer("features").output)
print(extractor.predict(images[:4]).shape, model.predict(images[:4]))
