"""The user's own table. Only settings that say nothing about it are in the address."""

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import SEED, Choice, Flag, Number, Values, Widths
from tabtrain.routes.table.messages import (
    COLUMNS_A_PAGE,
    CURVES_A_PAGE,
    MODELS,
    TITLES,
    PredictRow,
    ShowColumns,
    ShowCurves,
    TableSetup,
)
from tabtrain.studio.settings import READING, SAMPLE, ModelChoice


class _Model(ModelChoice):
    advanced = ("network",)


def setup(values: Values) -> TableSetup:
    options = {
        "model": values["model"] if values["model"] in MODELS else "auto",
        "test_fraction": values["test"],
        "seed": values["seed"],
        "log_target": values["log"],
    }
    network = {
        "layers": values["layers"],
        "activation": values["activation"],
        "optimizer": values["optimizer"],
        "learning_rate": values["rate"],
        "epochs": values["epochs"],
        "batch_size": values["batch"],
        "dropout": values["dropout"],
    }
    return TableSetup(options, network if values["model"] == "network" else None)


ROUTE = Route(
    name="table",
    group="data",
    position=5,
    label="Your table",
    title="Your own table",
    teaser="Bring a spreadsheet, and leave with an honest model that you can keep.",
    settings=(
        SAMPLE,
        _Model("model", "Model", MODELS),
        Widths("layers", "Hidden layers", (64, 32), layers=6, units=512),
        Choice(
            "activation",
            "Activation",
            {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid", "silu": "SiLU"},
        ),
        settings.optimizer("adam"),
        settings.learning_rate(0.003),
        Number("epochs", "Epochs (empty: auto)", None, 1, 20_000),
        Number("batch", "Batch (empty: auto)", None, 1, 4096),
        Number("dropout", "Dropout", 0.0, 0.0, 0.9),
        Number("test", "Share of rows to test on (empty: auto)", None, 0.0, 0.9),
        SEED,
        Flag("log", "Learn ln(1 + value)", False),
    ),
    setups={"main": setup},
    forms={
        "columns": lambda fields: ShowColumns(
            fields["find"], fields["show"], int(fields["page"] or 0)
        ),
        "curves": lambda fields: ShowCurves(int(fields.get("start", 0))),
        "predict": PredictRow,
    },
    facts={
        "titles": TITLES,
        "curves": CURVES_A_PAGE,
        "columns": COLUMNS_A_PAGE,
        "reading": READING,
    },
)
