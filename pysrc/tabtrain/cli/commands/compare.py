from argparse import Namespace
from dataclasses import replace
from itertools import chain

from tabtrain.assumptions import assumptions_in
from tabtrain.cli.arguments import given_fields
from tabtrain.cli.reading import read_table
from tabtrain.cli.terminal import print_columns, print_notes, with_progress
from tabtrain.tables.deciding.comparing import USUAL_MODELS, compare_steps
from tabtrain.tables.recipe import Recipe


def run(arguments: Namespace) -> None:
    recipe = Recipe(**given_fields(Recipe, arguments))
    others = arguments.against or (() if arguments.without else USUAL_MODELS)
    recipes = {name: replace(recipe, model=name) for name in (arguments.model, *others)}
    for column in arguments.without:
        recipes[f"without {column}"] = replace(recipe, drop=[*recipe.drop, column])
    table = read_table(arguments)
    recipes = {name: each.spelled_as(table.names) for name, each in recipes.items()}
    comparison = with_progress("Training", compare_steps(table, recipes))
    first = comparison.standings[arguments.model].model
    assumed = (assumptions_in(each.model.notes) for each in comparison.standings.values())
    notes = [*table.notes, *first.notes, *chain(*assumed), *filter(None, first.sentences[1:])]
    print_notes(dict.fromkeys(notes))
    print(comparison.sentence)
    print_columns(
        [["Run", *comparison.headings], *([name, *comparison.cells(name)] for name in recipes)]
    )
