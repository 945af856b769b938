"""The programs that the console offers. It opens on the first."""

EXAMPLES = {
    "A tour of tensors": """\
import tabtrain as tt

# A scalar is a tensor with no dimensions.
# Tensors hold float32, which has no exact 3.14.
pi = tt.tensor(3.14)
print(pi, "as", pi.dtype, "is really", float(pi))

a, b = tt.tensor(2), tt.tensor(3)
print("2 + 3 =", a + b)
print("2 * 3 =", a * b)

# @ multiplies matrices. The last value is shown.
row = tt.tensor([[3, 3]])
column = tt.tensor([[2], [2]])
row @ column
""",
    "Gradient descent": """\
import tabtrain as tt

x, y = tt.tensor([1, 2, 3]), tt.tensor([5, 7, 9])
m, b = tt.variable(0.0), tt.variable(0.0)

def loss():
    return ((m * x + b - y) ** 2).mean()

optimizer = tt.SGD(learning_rate=0.1)
for step in range(501):
    if step % 100 == 0:
        print(f"step {step:3}  loss {float(loss()):.6f}")
    optimizer.minimize(loss)

print(f"y = {float(m):.3f} x + {float(b):.3f}")
""",
    "A network learns a wave": """\
import numpy as np
import tabtrain as tt

x = np.linspace(-3, 3, 400)
y = np.sin(2 * x)

model = tt.Sequential([
    tt.Dense(32, activation="tanh"),
    tt.Dense(32, activation="tanh"),
    tt.Dense(1),
], seed=0)
model.compile(optimizer="adam", loss="mse")
history = model.fit(x, y, epochs=300, validation_split=0.2)
model.summary()
""",
    "A Keras program: an LSTM": """\
import numpy as np
# Only these imports differ from Keras's.
from tabtrain import keras
from tabtrain.keras import layers

keras.utils.set_random_seed(0)
time = np.arange(600)
series = np.sin(time / 5) + np.sin(time / 11) / 2
# From each 30 values, predict the next.
x = np.array([series[t : t + 30, None] for t in range(570)])
y = series[30:]

inputs = keras.Input(shape=(30, 1))
outputs = layers.Dense(1)(layers.LSTM(16)(inputs))
model = keras.Model(inputs, outputs)
model.compile(keras.optimizers.Adam(0.01), "mse", metrics=["mae"])
model.fit(x[:450], y[:450], epochs=20,
          validation_data=(x[450:], y[450:]))
model.summary()
""",
    "Attention writes text": """\
import numpy as np
import tabtrain as tt

# To end a line, one must look back to its animal.
sounds = {"cow": "moo", "dog": "woof", "cat": "meow",
          "duck": "quack", "owl": "hoot", "pig": "oink"}
lines = [f"the {kind} {animal} in the {place} says {sound}."
         for animal, sound in sounds.items()
         for kind in ("old", "shy", "small", "red", "wet")
         for place in ("barn", "pond", "woods", "yard")]
letters = sorted(set("".join(lines)))
text = np.array([[letters.index(c) for c in line.ljust(40)]
                 for line in lines])
WIDTH, HEADS = 32, 2

class Position(tt.Layer):
    def build(self, input_shape):
        self.table = self.add_weight(shape=(40, WIDTH))

    def call(self, x):
        return x + self.table[: x.shape[1]]

class Attention(tt.Layer):
    def build(self, input_shape):
        self.heads = tt.MultiHeadAttention(HEADS, WIDTH // HEADS)

    def call(self, x):
        # Each letter looks only at those up to itself.
        return self.heads(x, x, use_causal_mask=True)

model = tt.Sequential([
    tt.Input((None,)),
    tt.Embedding(len(letters), WIDTH),
    Position(),
    tt.Residual([tt.LayerNormalization(), Attention()]),
    tt.Residual([tt.LayerNormalization(),
                 tt.Dense(2 * WIDTH, "relu"), tt.Dense(WIDTH)]),
    tt.Dense(len(letters), "softmax"),
], seed=0)
model.compile(tt.Adam(tt.CosineDecay(0.01, 480, warmup_steps=20)), "cross_entropy")
# At every place, the target is the next letter.
model.fit(text[:, :-1], text[:, 1:], epochs=60, batch_size=15)

random = tt.Random(1)
for _ in range(8):
    line = [letters.index("t")]
    while letters[line[-1]] != "." and len(line) < 40:
        chances = model.predict([line])[0, -1].cumsum()
        line.append(np.argmax(chances >= random.uniform(1) * chances[-1]))
    print("".join(letters[number] for number in line))
""",
    "A model of a table": """\
import tabtrain as tt

print("Samples:", ", ".join(tt.datasets.names()))

# For your own table, add its file below and
# pass its name in place of the sample.
penguins = tt.datasets.load("penguins")
model = tt.train(penguins, target="species")
print(model.headline)

model.save("penguins.tabtrain")
""",
    "pandas and matplotlib": """\
import matplotlib.pyplot as plt
import pandas as pd
import tabtrain as tt

iris = tt.datasets.load("iris")
frame = pd.DataFrame({
    name: iris[name].values
    for name in ("sepal_length", "petal_length")
})
display(frame.describe())

frame.plot.scatter("sepal_length", "petal_length")
plt.show()
""",
}
