from argparse import Namespace

from tabtrain.assumptions import without_questions
from tabtrain.cli.reading import read_options, read_table
from tabtrain.cli.summary import print_verdict, score_tables, verdict_summary
from tabtrain.cli.terminal import (
    notes_as_json,
    print_json,
    print_notes,
    with_progress,
)
from tabtrain.modelfile.envelope import from_path
from tabtrain.modelfile.records import to_record
from tabtrain.tables.evaluating import evaluate_steps
from tabtrain.words import printable


def run(arguments: Namespace) -> None:
    model = from_path(arguments.model, "table")
    table = read_table(arguments, model.read_options(read_options(arguments), target=True))
    found = with_progress("Scoring", evaluate_steps(model, table))
    notes = [*without_questions(table.notes), *found.notes]
    print_notes(notes)
    if arguments.json:
        summary = {
            **verdict_summary(found.verdict, found.policies),
            "headline": found.headline,
            "target": model.target,
            "classes": list(model.classes),
            "test_rows": len(found.rows),
            "skipped_rows": table.rows - len(found.rows),
            "scores": to_record(found.scores),
            "shifted": {each.name: each.sentence for each in found.shifts},
            "leak": to_record(model.leak),
            **notes_as_json(notes),
        }
        print_json(summary)
        return
    tables = score_tables(found.scores, model.classes)
    print_verdict(found.verdict, found.policies, found.headline, tables)
    if found.shifts:
        print("", *(printable(each.sentence) for each in found.shifts), sep="\n")
