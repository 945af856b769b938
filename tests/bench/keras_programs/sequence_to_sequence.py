"""An encoder hands its state to a decoder, which learns to reverse a string of digits."""

import keras
import numpy as np

rng = np.random.default_rng(13)
digits = rng.integers(1, 8, size=(256, 6))
encoder_data = keras.utils.to_categorical(digits, 8)
target_data = encoder_data[:, ::-1]
decoder_data = np.concatenate([np.zeros((256, 1, 8)), target_data[:, :-1]], axis=1)

encoder_inputs = keras.Input(shape=(None, 8))
_, state_h, state_c = keras.layers.LSTM(24, return_state=True)(encoder_inputs)
decoder_inputs = keras.Input(shape=(None, 8))
decoder = keras.layers.LSTM(24, return_sequences=True, return_state=True)
decoded, _, _ = decoder(decoder_inputs, initial_state=[state_h, state_c])
decoded = keras.layers.SimpleRNN(16, return_sequences=True)(decoded)
outputs = keras.layers.Dense(8, activation="softmax")(decoded)

model = keras.Model([encoder_inputs, decoder_inputs], outputs)
model.compile(optimizer="rmsprop", loss="categorical_crossentropy", metrics=["accuracy"])
model.fit([encoder_data, decoder_data], target_data, batch_size=32, epochs=3, validation_split=0.25)
print(model.predict([encoder_data[:2], decoder_data[:2]]).argmax(axis=-1))
