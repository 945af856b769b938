"""Rare frauds are weighted up, first by class and then by a loss of our own."""

import keras
import numpy as np
from keras import ops

rng = np.random.default_rng(10)
features = rng.normal(size=(1500, 8)).astype("float32")
risk = features[:, 0] + features[:, 1] * features[:, 2] + rng.normal(0, 0.5, 1500)
targets = (risk > 2).astype("float32")[:, None]
train, validation = (features[:1200], targets[:1200]), (features[1200:], targets[1200:])
counts = np.bincount(train[1][:, 0].astype(int))


def make_model(loss):
    prior = keras.initializers.Constant(float(np.log(counts[1] / counts[0])))
    model = keras.Sequential(
        [
            keras.Input(shape=features.shape[1:]),
            keras.layers.Dense(24, activation="relu"),
            keras.layers.Dropout(0.3),
            keras.layers.Dense(1, activation="sigmoid", bias_initializer=prior),
        ]
    )
    metrics = [
        keras.metrics.Precision(name="precision"),
        keras.metrics.Recall(name="recall"),
        keras.metrics.AUC(name="auc"),
        keras.metrics.AUC(name="prc", curve="PR"),
    ]
    model.compile(optimizer=keras.optimizers.Adam(1e-2), loss=loss, metrics=metrics)
    return model


def costly_misses(y_true, y_pred):
    weights = 1 + 9 * ops.squeeze(y_true, axis=-1)
    return weights * keras.losses.binary_crossentropy(y_true, y_pred)


stopping = keras.callbacks.EarlyStopping(
    monitor="val_auc", mode="max", patience=2, restore_best_weights=True
)
by_class = make_model("binary_crossentropy")
by_class.fit(
    *train,
    batch_size=200,
    epochs=4,
    callbacks=[stopping],
    validation_data=validation,
    class_weight={0: 600 / counts[0], 1: 600 / counts[1]},
)
by_loss = make_model(costly_misses)
by_loss.fit(*train, batch_size=200, epochs=4, validation_data=validation)
for model in (by_class, by_loss):
    print(model.evaluate(*validation, verbose=0), model.predict(validation[0]).mean())
