"""Padded lists of word numbers are sorted into topics by one-dimensional convolutions."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(5)
topics = rng.integers(3, size=256)
documents = [
    [*rng.integers(10, 50, rng.integers(5, 30)), 1 + topic, 4 + topic, *rng.integers(10, 50, 3)]
    for topic in topics
]
x = keras.utils.pad_sequences(documents, maxlen=24)

model = keras.Sequential(name="topics")
model.add(layers.Embedding(input_dim=50, output_dim=12))
model.add(layers.Dropout(0.2))
model.add(layers.Conv1D(16, 3, padding="causal", dilation_rate=2, activation="gelu"))
model.add(layers.Conv1D(16, 5, padding="valid", activation="relu", strides=2))
model.add(layers.GlobalMaxPooling1D())
model.add(layers.Dense(3, activation="softmax", name="predictions"))
model.compile("rmsprop", "sparse_categorical_crossentropy", metrics=["sparse_categorical_accuracy"])
model.fit(x, topics, 32, 3, verbose=2)
print(model.evaluate(x, topics, return_dict=True), model.predict(x[:4]))
