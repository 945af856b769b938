import json
from argparse import ArgumentParser, Namespace

from tabtrain.cli.output import add_output, check_output
from tabtrain.cli.summary import calibration_table, gains_table, tradeoff_summary
from tabtrain.cli.terminal import print_notes, print_report
from tabtrain.cli.training import add_threshold
from tabtrain.errors import TabtrainError
from tabtrain.files import MODEL_FILE
from tabtrain.modelfile.envelope import from_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    add_threshold(parser)
    add_output(parser, "MODEL", "write the model with its new threshold")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: Namespace) -> None:
    choice = {name: getattr(arguments, name) for name in ("threshold", "budget", "costs")}
    is_chosen = any(each is not None for each in choice.values())
    if arguments.out and not is_chosen:
        raise TabtrainError("Nothing would change. Give --threshold, --budget or --costs.")
    check_output(arguments, MODEL_FILE)
    model = from_path(arguments.model, "table")
    if is_chosen:
        model = model.with_threshold(**choice)
    elif model.tradeoff is None:
        raise TabtrainError("This needs a model of two classes that was tested on held-out rows.")
    if arguments.out:
        model.save(arguments.out, force=arguments.force)
    if is_chosen:
        print_notes([f"Saved {arguments.out}." if arguments.out else "To keep this, add --out."])
    if arguments.json:
        print(json.dumps({"headline": model.headline, **tradeoff_summary(model)}, indent=2))
        return
    print_report(
        model.headline, (gains_table(model), calibration_table(model)) if model.tradeoff else ()
    )
