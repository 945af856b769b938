"""Drives a studio that takes a spreadsheet, natively."""

from tabtrain.studio.messages import BeginUpload, UploadPiece
from tabtrain.studio.sheet.messages import Reading, ReadSheet
from tests.engine.support import Driver, setup_for


class SheetPage(Driver):
    def __init__(self, address, views):
        super().__init__(address, views)
        self.setup = setup_for(address)

    def send_file(self, data, request, name="shop.csv"):
        self.request(BeginUpload(request.topic, name, len(data)))
        self.request(UploadPiece(request.topic, 0, data))
        return self.request(request)

    def load(self, data, name="shop.csv", **reading):
        self.send_file(data, ReadSheet(self.serial, Reading(**reading) if reading else None), name)
        return self
