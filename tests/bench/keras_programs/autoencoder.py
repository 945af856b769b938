"""An autoencoder takes the noise out of pictures of discs."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(2)
rows, columns = np.mgrid[:16, :16]
centres = rng.uniform(4, 12, (256, 2, 1, 1))
clean = (np.hypot(rows - centres[:, 0], columns - centres[:, 1]) < 4).astype("float32")[..., None]
noisy = np.clip(clean + 0.3 * rng.normal(size=clean.shape), 0, 1).astype("float32")

encoder_input = keras.Input(shape=(16, 16, 1), name="img")
x = layers.Conv2D(8, 3, activation="relu", padding="same")(encoder_input)
x = layers.MaxPooling2D(2, padding="same")(x)
x = layers.Conv2D(8, 3, strides=2, activation="relu", padding="same")(x)
x = layers.Flatten()(x)
encoder = keras.Model(encoder_input, layers.Dense(16)(x), name="encoder")

decoder_input = keras.Input(shape=(16,), name="code")
x = layers.Dense(4 * 4 * 8, activation="relu")(decoder_input)
x = layers.Reshape((4, 4, 8))(x)
x = layers.Conv2DTranspose(8, 3, strides=2, activation="relu", padding="same")(x)
x = layers.UpSampling2D(2)(x)
decoder_output = layers.Conv2DTranspose(1, 3, activation="sigmoid", padding="same")(x)
decoder = keras.Model(decoder_input, decoder_output, name="decoder")

inputs = keras.Input(shape=(16, 16, 1))
autoencoder = keras.Model(inputs, decoder(encoder(inputs)), name="autoencoder")
autoencoder.summary()
autoencoder.compile(optimizer="adam", loss="binary_crossentropy")
autoencoder.fit(
    x=noisy[:192],
    y=clean[:192],
    epochs=3,
    batch_size=32,
    shuffle=True,
    validation_data=(noisy[192:], clean[192:]),
)

codes = encoder.predict(noisy[192:])
print(codes.shape, decoder.predict(codes).shape)
