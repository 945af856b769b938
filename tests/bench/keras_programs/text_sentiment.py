"""Reviews go from raw text through an embedding, with the padding masked, to a sentiment."""

import keras
import numpy as np
from keras import layers

rng = np.random.default_rng(4)
moods = [["dull", "Awful!", "boring,", "weak"], ["great", "Superb!", "moving,", "fun"]]
filler = ["the", "film", "was", "A", "plot", "and", "it's", "really", "cast", "of"]
labels = rng.integers(2, size=320)
reviews = [
    " ".join(rng.permutation([*rng.choice(filler, rng.integers(1, 12)), rng.choice(moods[label])]))
    for label in labels
]

vectorizer = layers.TextVectorization(max_tokens=18, output_mode="int", output_sequence_length=12)
vectorizer.adapt(reviews)
print(vectorizer.get_vocabulary()[:5])
x = np.array(vectorizer(reviews))

model = keras.Sequential(
    [
        keras.Input(shape=(None,), dtype="int64"),
        layers.Embedding(vectorizer.vocabulary_size(), 16, mask_zero=True),
        layers.Bidirectional(layers.GRU(8)),
        layers.Dense(8, activation="relu"),
        layers.Dense(1),
    ]
)
model.compile(
    loss=keras.losses.BinaryCrossentropy(from_logits=True),
    optimizer=keras.optimizers.Adam(3e-3),
    metrics=[keras.metrics.BinaryAccuracy(threshold=0.0)],
)
model.fit(x, labels, epochs=3, batch_size=32, validation_split=0.2)
print(model.predict(vectorizer(["The film was superb", "an unheard-of, awful plot"])))
