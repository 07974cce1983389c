import pytest
from threadpoolctl import threadpool_limits

from descentlab.data.library import MemoryLibrary
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.spec.sweep import SweepSpec


class Swept:
    """A sweep run whole, in this process."""

    def __init__(self, settings, library=None):
        self.library = library or MemoryLibrary()
        self.study = SweepStudy(SweepSpec.parse(settings), self.library).resolved()
        self.spec = self.study.spec
        with threadpool_limits(1):  # as in a worker
            self.cells = [self.study.run_cell(index) for index in range(self.spec.cell_count)]
        self.records = [cell.record for cell in self.cells]
        self.result = self.study.summarise(self.cells)

    def train_spec(self, index, epoch=None):
        return self.study.train_spec(index, epoch)


@pytest.fixture(scope="session")
def sweep():
    return Swept
