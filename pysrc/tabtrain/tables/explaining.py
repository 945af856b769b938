"""Which columns a trained model leans on, and how its prediction moves with each."""

from dataclasses import dataclass

from tabtrain.steps import Steps
from tabtrain.tables.inspection.leaks.finding import Leak
from tabtrain.tables.inspection.partial_dependence import PartialDependence, partial_dependence
from tabtrain.tables.inspection.permutation_importance import Importance
from tabtrain.tables.job import Job


@dataclass(frozen=True, eq=False)
class Explanation:
    importance: tuple[Importance, ...]
    """Largest first. Of a very wide table, only the columns that matter most."""
    curves: tuple[PartialDependence, ...]
    """In the same order."""
    leak: Leak | None


def explain(job: Job, curves: int = 12) -> Steps[Explanation]:
    """For a job that has finished, with curves for this many of the leading columns.

    The model keeps those of the first twelve. Any more are drawn here from the job's rows.
    """
    model, problem = job.model, job.problem
    assert model is not None
    drawn = model.curves[:curves]
    if len(drawn) < curves:
        known = {each.name for each in drawn}
        places = {each.name: at for at, each in enumerate(model.inputs)}
        more = [places[each.name] for each in model.importances if each.name not in known]
        drawn += yield from partial_dependence(problem, model.predictor, more, curves - len(drawn))
    return Explanation(model.importances, drawn, model.leak)
