"""A user's own classes, which serve under Keras and under Tabtrain."""


def define(keras):
    layers, ops = keras.layers, keras.ops

    class Gate(layers.Layer):
        def __init__(self, units, **options):
            super().__init__(**options)
            self.units = units
            self.widen, self.narrow = layers.Dense(2 * units, "tanh"), layers.Dense(units)

        def build(self, input_shape):
            self.level = self.add_weight(shape=(self.units,), initializer="ones", trainable=False)
            self.gain = self.add_weight(shape=(self.units,), initializer="ones")
            self.widen.build(input_shape)
            self.narrow.build((*input_shape[:-1], 2 * self.units))

        def call(self, inputs):
            return self.narrow(self.widen(inputs)) * self.gain + self.level

        def get_config(self):
            return super().get_config() | {"units": self.units}

    class Tower(keras.Model):
        def __init__(self, width, **options):
            super().__init__(**options)
            self.width = width
            self.stack = [layers.Dense(width, "relu"), layers.Dense(width, "tanh")]
            self.head, self.out = layers.Dense(width), layers.Dense(2)

        def call(self, inputs):
            for layer in self.stack:
                inputs = layer(inputs)
            return self.out(self.head(inputs))

        def get_config(self):
            return super().get_config() | {"width": self.width}

    def fourth_power(y_true, y_pred):
        return ops.mean(ops.square(ops.square(y_true - y_pred)), axis=-1)

    return {each.__name__: each for each in (Gate, Tower, fourth_power)}
