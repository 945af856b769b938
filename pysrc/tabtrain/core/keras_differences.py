"""What Keras has and Tabtrain lacks, with what to write in its place."""

from collections.abc import Collection

from tabtrain.errors import TabtrainError

_INSTEAD = {
    "RNN LSTMCell GRUCell SimpleRNNCell StackedRNNCells": "Use SimpleRNN, LSTM or GRU.",
    "ConvLSTM1D ConvLSTM2D ConvLSTM3D": "Use TimeDistributed(Conv2D(...)) and then an LSTM.",
    "Attention AdditiveAttention GroupQueryAttention": "Use MultiHeadAttention.",
    "Conv3D Conv3DTranspose MaxPooling3D AveragePooling3D": (
        "Use the 2D layer, inside TimeDistributed for the frames of a video."
    ),
    "GroupNormalization RMSNormalization UnitNormalization": "Use LayerNormalization.",
    "GaussianNoise GaussianDropout AlphaDropout": "Use Dropout, or a layer of your own.",
    "RandomFlip RandomRotation RandomZoom RandomCrop RandomTranslation RandomContrast Resizing "
    "CenterCrop": "Change the arrays before fit, or write a subclass of keras.layers.Layer.",
    "PReLU": "Use LeakyReLU.",
    "EinsumDense": "Use Dense and Reshape.",
    "StringLookup IntegerLookup CategoryEncoding Hashing Discretization FeatureSpace": (
        "For text, use TextVectorization. For a table, tabtrain.train encodes the columns."
    ),
    "Tokenizer text": "Use keras.layers.TextVectorization.",
    "GradientTape": "Use optimizer.minimize(function) or tabtrain.gradients.",
    "Variable": "Use self.add_weight in a layer, or tabtrain.variable.",
    "random SeedGenerator": "In a layer, use self.random.normal(shape), or else tabtrain.Random.",
    "backend einsum dot tensordot": "Use the functions in keras.ops, such as matmul and sum.",
    "constraints": "Use keras.regularizers, or an optimizer's weight_decay=.",
    "applications": "Save the network in Keras, and open the file with keras.models.load_model.",
    "fashion_mnist cifar10 cifar100 imdb reuters boston_housing california_housing": (
        "Use keras.datasets.mnist, or a table from tabtrain.datasets."
    ),
    "plot_model model_to_dot": "Use model.summary().",
    "clone_model": "Use copy.deepcopy(model), which copies the weights too.",
    "save_model": "Use model.save(path).",
    "register_keras_serializable custom_object_scope": "Pass custom_objects to load_model.",
    "PyDataset Sequence get_file image_dataset_from_directory text_dataset_from_directory "
    "timeseries_dataset_from_array ImageDataGenerator image": "Pass numpy arrays to fit.",
    "Adadelta Adafactor Adagrad Adamax Ftrl Lamb Lion Muon Nadam": "Use Adam, RMSprop or SGD.",
    "CosineDecayRestarts InverseTimeDecay PiecewiseConstantDecay PolynomialDecay": (
        "Use CosineDecay, ExponentialDecay or a function of the step."
    ),
    "ModelCheckpoint BackupAndRestore": (
        "EarlyStopping restores the best weights, and a LambdaCallback may call model.save."
    ),
    "CSVLogger TensorBoard": "Use history.to_frame() or history.plot().",
    "TerminateOnNaN": "A run that overflows always stops, with tabtrain.DivergedError.",
    "Hinge SquaredHinge KLDivergence LogCosh Poisson CosineSimilarity BinaryFocalCrossentropy "
    "MeanSquaredLogarithmicError R2Score": "Pass a function of (y_true, y_pred).",
    "F1Score FBetaScore": "Work it out from Precision and Recall.",
}
_INSTEAD_OF_OPTION = {
    "data_format": "Channels always come last.",
    "seed": "Pass it to Sequential, or call keras.utils.set_random_seed.",
    "lr": "Write learning_rate=.",
    "decay": "Pass a schedule, such as ExponentialDecay, as the learning_rate.",
    "ignore_class": "Give those steps a sample_weight of 0.",
}


def _instead(name: str) -> str | None:
    found = (instead for names, instead in _INSTEAD.items() if name in names.split())
    return next((f"Tabtrain lacks Keras's {name}. {instead}" for instead in found), None)


def no_such_name(module: str, name: str) -> AttributeError:
    """Import statements probe for names, so this loads nothing."""
    return AttributeError(_instead(name) or f"module {module!r} has no attribute {name!r}")


def _nearest(name: str, names: Collection[str], likeness: float) -> str | None:
    from difflib import get_close_matches

    by_lower = {each.lower(): each for each in names}
    close = get_close_matches(name[:100].lower(), by_lower, 1, likeness)
    return by_lower[close[0]] if close else None


def lacking(module: str, name: str, names: Collection[str]) -> str:
    """What to write for a name that one of tabtrain.keras's modules does not have."""
    return _instead(name) or f"{module} has no {name}. The nearest is {_nearest(name, names, 0)}."


def unknown_choice(what: str, name: object, choices: Collection[str]) -> TabtrainError:
    nearest = _nearest(name, choices, 0.6) if isinstance(name, str) else None
    hint = f" The nearest is {nearest!r}." if nearest else ""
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
