"""A ticket's words and tags give its priority and its department."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(6)
num_words, num_tags, num_departments = 60, 6, 4
title_data = rng.integers(num_words, size=(320, 10))
tags_data = rng.integers(2, size=(320, num_tags)).astype("float32")
priority_targets = (title_data[:, :1] < 30).astype("float32")
department_targets = keras.utils.to_categorical(tags_data[:, 0] + 2 * tags_data[:, 1], 4)

title_input = keras.Input(shape=(None,), name="title")
tags_input = keras.Input(shape=(num_tags,), name="tags")
title_features = layers.LSTM(12)(layers.Embedding(num_words, 8)(title_input))
x = layers.concatenate([title_features, tags_input])
priority_pred = layers.Dense(1, name="priority")(x)
department_pred = layers.Dense(num_departments, name="department")(x)

model = keras.Model(
    inputs=[title_input, tags_input],
    outputs={"priority": priority_pred, "department": department_pred},
)
model.summary()
model.compile(
    optimizer=keras.optimizers.RMSprop(1e-3),
    loss={
        "priority": keras.losses.BinaryCrossentropy(from_logits=True),
        "department": keras.losses.CategoricalCrossentropy(from_logits=True),
    },
    loss_weights={"priority": 1.0, "department": 0.2},
    metrics={"department": [keras.metrics.CategoricalAccuracy()]},
)
model.fit(
    {"title": title_data, "tags": tags_data},
    {"priority": priority_targets, "department": department_targets},
    epochs=3,
    batch_size=32,
)
answers = model.predict([title_data[:5], tags_data[:5]])
print(answers["priority"].shape, answers["department"].shape)
