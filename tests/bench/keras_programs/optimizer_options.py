"""One network under AdamW, Nesterov's momentum, clipping, a schedule and a falling rate."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(11)
x = rng.normal(size=(400, 10)).astype("float32")
y = keras.utils.to_categorical((x[:, :3] + 0.5 * rng.normal(size=(400, 3))).argmax(axis=1))


class LogGap(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        logs["gap"] = logs["val_loss"] - logs["loss"]


def train(optimizer, *callbacks):
    model = keras.Sequential(
        [
            keras.Input((10,)),
            layers.Dense(16, kernel_initializer="he_normal"),
            layers.LeakyReLU(negative_slope=0.1),
            layers.Dense(16, activation="elu"),
            layers.Dense(3),
            layers.Softmax(),
        ]
    )
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.1)
    model.compile(optimizer=optimizer, loss=loss, metrics=["categorical_accuracy"])
    history = model.fit(
        x, y, batch_size=64, epochs=5, validation_split=0.2, callbacks=list(callbacks), verbose=0
    )
    print(history.history["val_loss"][-1], model.predict(x[:2], verbose=0))


plateau = keras.callbacks.ReduceLROnPlateau("val_loss", factor=0.5, patience=1, min_delta=0.2)
schedule = keras.optimizers.schedules.CosineDecay(0.01, 25, 0.1)
train(keras.optimizers.AdamW(learning_rate=0.01, weight_decay=0.05), LogGap())
train(keras.optimizers.SGD(0.05, momentum=0.9, nesterov=True, clipnorm=0.2), plateau)
train(keras.optimizers.Adam(schedule, global_clipnorm=0.5))
train(keras.optimizers.RMSprop(0.003, 0.8, clipvalue=0.02))
