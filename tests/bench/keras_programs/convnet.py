"""A convolutional network tells four kinds of stroke apart."""

import keras
import numpy as np
from keras import layers

keras.utils.set_random_seed(1)
rng = np.random.default_rng(1)
num_classes, side = 4, 20

labels = rng.integers(num_classes, size=640)
images = rng.uniform(0, 60, (len(labels), side, side))
strokes = [np.eye(7), np.eye(7)[::-1], np.eye(7)[[3] * 7], np.eye(7)[[3] * 7].T]
for image, label in zip(images, labels, strict=True):
    top, left = rng.integers(side - 7, size=2)
    image[top : top + 7, left : left + 7] += 190 * strokes[label]

x = np.expand_dims(images.astype("float32") / 255, -1)
y = keras.utils.to_categorical(labels, num_classes)
x_train, y_train, x_test, y_test = x[:512], y[:512], x[512:], y[512:]

model = keras.Sequential(
    [
        keras.Input(shape=(side, side, 1)),
        layers.Conv2D(8, kernel_size=(3, 3), activation="relu"),
        layers.MaxPooling2D(pool_size=(2, 2)),
        layers.Conv2D(16, kernel_size=(3, 3), activation="relu"),
        layers.MaxPooling2D(pool_size=(2, 2)),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(num_classes, activation="softmax"),
    ]
)
model.summary()
model.compile(loss="categorical_crossentropy", optimizer="adam", metrics=["accuracy"])
model.fit(x_train, y_train, batch_size=64, epochs=3, validation_split=0.125)

score = model.evaluate(x_test, y_test, verbose=0)
print("Test loss:", score[0], "Test accuracy:", score[1])
print(model.predict(x_test[:8]).argmax(axis=-1))
