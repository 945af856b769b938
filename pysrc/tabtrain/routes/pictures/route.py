"""Nothing about the user's pictures is in the address."""

from tabtrain.page.route import Route
from tabtrain.resources import BACKBONE_PACKS
from tabtrain.routes.pictures.messages import SHOWN_CLASSES, PicturesSetup
from tabtrain.studio.settings import ModelChoice

_MODEL = ModelChoice("model", "Model", {"": "Your own"})
_MODEL.expects = "the name of a model on this site"

ROUTE = Route(
    name="pictures",
    group="data",
    position=2,
    title="Pictures",
    manual="pictures.html",
    teaser="Show it a few pictures of each thing, and it tells them apart, live.",
    settings=(_MODEL,),
    setups={"main": lambda values: PicturesSetup()},
    facts={"packs": BACKBONE_PACKS, "shown": SHOWN_CLASSES},
)
