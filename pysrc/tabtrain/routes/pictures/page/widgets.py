"""The route's widgets, in the order in which they get events."""

from tabtrain.routes.pictures.page.backbone import BackboneDownload
from tabtrain.routes.pictures.page.camera import Camera
from tabtrain.routes.pictures.page.cards import Cards
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.demo import BackgroundDemo
from tabtrain.routes.pictures.page.drops import PictureDrops
from tabtrain.routes.pictures.page.kept_project import KeptProject
from tabtrain.routes.pictures.page.project_file import ProjectFile
from tabtrain.routes.pictures.page.recorder import Recorder
from tabtrain.routes.pictures.page.review import Mistakes
from tabtrain.routes.pictures.page.sketch import Sketch
from tabtrain.routes.pictures.page.sorting import Sorter
from tabtrain.routes.pictures.page.viewer import Viewer
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.exports import Exports
from tabtrain.studio.page.kept import KeptModels
from tabtrain.studio.page.shared import SharedModel
from tabtrain.studio.page.tabs import Tabs

WIDGETS = (
    *(BackboneDownload, Viewer, Camera, Sketch, Classes, Cards, Recorder, ProjectFile, Mistakes),
    *(Sorter, BackgroundDemo, PictureDrops, CurrentModel, KeptModels, Exports, SharedModel, Tabs),
    KeptProject,
)
