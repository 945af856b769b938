"""What Keras has and Tabtrain lacks, with what to write in its place."""

from collections.abc import Collection

from tabtrain.errors import TabtrainError

FUNCTIONAL_API = (
    "Tabtrain has no functional API. List the layers in a Sequential, and write a branch as "
    "tabtrain.Residual or as a layer of your own."
)
_OWN_LAYER = "Write it as a subclass of tabtrain.Layer."
_INSTEAD = {
    "LSTM GRU SimpleRNN RNN Bidirectional ConvLSTM2D": (
        "Tabtrain has no recurrent layers. For sequences, use Conv1D or attention."
    ),
    "Attention MultiHeadAttention": "Copy the one in the console's example, Attention writes text.",
    "Add Average Concatenate Multiply Subtract Functional": FUNCTIONAL_API,
    "Conv3D Conv1DTranspose Conv2DTranspose UpSampling1D UpSampling2D Cropping2D Lambda Permute "
    "GlobalMaxPooling1D GlobalMaxPooling2D GroupNormalization GaussianNoise SpatialDropout2D "
    "RandomFlip RandomRotation RandomZoom RepeatVector TextVectorization": _OWN_LAYER,
    "SeparableConv2D": "Follow a DepthwiseConv2D with a Conv2D of kernel size 1.",
    "TimeDistributed": "Dense already applies to every step of a sequence.",
    "Normalization": "Use Rescaling or BatchNormalization.",
    "ReLU LeakyReLU ELU Softmax": 'Use Activation, as in Activation("relu").',
    "MaxPool1D MaxPool2D AvgPool2D GlobalAvgPool2D": "Spell it in full, as in MaxPooling2D.",
    "InputLayer": "Use Input(shape).",
    "GradientTape": "Use optimizer.minimize(function) or tabtrain.gradients.",
    "AdamW": "Use Adam(weight_decay=).",
    "Adadelta Adagrad Adamax Nadam": "Use SGD, RMSprop or Adam.",
    "schedules LearningRateScheduler": "A rate may be CosineDecay, or a function of the step.",
    "ModelCheckpoint ReduceLROnPlateau CSVLogger TensorBoard": "Subclass tabtrain.Callback.",
    "Hinge KLDivergence LogCosh Poisson": "A loss may be a function of (targets, outputs).",
    "metrics initializers activations": 'Pass them by name, as in metrics=["accuracy"].',
    "utils to_categorical": "Cross-entropy takes class numbers as they are.",
    "regularizers": "Pass l1= or l2= to the layer.",
    "models keras": "Its names are directly under tabtrain, as in tabtrain.Sequential.",
}
_INSTEAD_OF_OPTION = {
    "kernel_regularizer": "Pass l1= or l2=.",
    "data_format": "Channels always come last.",
    "dtype": "Pass it to Sequential.",
    "seed": "Pass it to Sequential.",
}


def no_such_name(module: str, name: str) -> AttributeError:
    for names, instead in _INSTEAD.items():
        if name in names.split():
            return AttributeError(f"Tabtrain lacks Keras's {name}. {instead}")
    return AttributeError(f"module {module!r} has no attribute {name!r}")


def unknown_choice(what: str, name: object, choices: Collection[str]) -> TabtrainError:
    from difflib import get_close_matches

    nearest = get_close_matches(name[:100], choices, 1) if isinstance(name, str) else []
    hint = f" The nearest is {nearest[0]!r}." if nearest else ""
    return TabtrainError(
        f"Unknown {what} {name!r:.100}.{hint} Choose one of: {', '.join(choices)}."
    )


def require_defaults(owner: str, **options: tuple[object, ...]) -> None:
    """For options that hold a place among Keras's arguments: each value, then those allowed."""
    refuse_options(
        owner, [key for key, (value, *allowed) in options.items() if value not in allowed]
    )


def refuse_options(owner: str, options: Collection[str]) -> None:
    for option in options:
        instead = _INSTEAD_OF_OPTION.get(option, "The manual lists the differences from Keras.")
        raise TabtrainError(f"{owner} has no option {option}= in Tabtrain. {instead}")
