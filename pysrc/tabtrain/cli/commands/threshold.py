from argparse import Namespace

from tabtrain.cli.output import check_output
from tabtrain.cli.summary import (
    calibration_table,
    gains_table,
    print_verdict,
    tradeoff_summary,
    verdict_summary,
)
from tabtrain.cli.terminal import print_json, print_notes
from tabtrain.errors import TabtrainError
from tabtrain.files import MODEL_FILE
from tabtrain.modelfile.envelope import from_path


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
        verdict = verdict_summary(model.verdict, model.policies)
        print_json({**verdict, "headline": model.headline, **tradeoff_summary(model)})
        return
    tables = (gains_table(model), calibration_table(model)) if model.tradeoff else ()
    print_verdict(model.verdict, model.policies, model.headline, tables)
