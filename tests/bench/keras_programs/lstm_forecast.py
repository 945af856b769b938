"""Stacked LSTMs forecast a temperature from the day before."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(3)
hours = np.arange(700)
temperature = 12 + 6 * np.sin(hours * 2 * np.pi / 24) + rng.normal(0, 0.5, len(hours))
pressure = 1010 + 8 * np.sin(hours / 50) + rng.normal(0, 1, len(hours))
series = np.stack([temperature, pressure], axis=1)

past, split = 24, 512
x = np.stack([series[start : start + past] for start in range(len(series) - past)])
y = (temperature[past:] - 12) / 6

normalizer = layers.Normalization()
normalizer.adapt(x[:split])

inputs = keras.layers.Input(shape=(past, 2))
hidden = layers.LSTM(16, return_sequences=True)(normalizer(inputs))
hidden = layers.LSTM(16)(hidden)
model = keras.Model(inputs=inputs, outputs=layers.Dense(1)(hidden))
model.compile(optimizer=keras.optimizers.Adam(learning_rate=0.003), loss="mse", metrics=["mae"])

stopping = keras.callbacks.EarlyStopping(monitor="val_loss", min_delta=0, patience=5)
history = model.fit(
    x[:split],
    y[:split],
    batch_size=64,
    epochs=3,
    validation_data=(x[split:], y[split:]),
    callbacks=[stopping],
)
print(min(history.history["val_mae"]), model.predict(x[-4:]) * 6 + 12)
