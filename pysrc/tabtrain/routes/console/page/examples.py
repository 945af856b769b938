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
