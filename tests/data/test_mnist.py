"""MNIST: the sample in the package, and the whole set from files or from a local mirror."""

import gzip
import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from descentlab.content.presets import PRESETS
from descentlab.data import mnist
from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import STORED_FILE
from descentlab.data.prepare import prepare
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.data import MnistData
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.system import quoted
from tests.support.data_files import outside
from tests.support.mirror import mirror, socks_proxy
from tests.support.server import wait_until

# Stand-ins with checksums of their own, so that the download is tested without the real files.
CONTENTS = {
    idx.name: bytes(idx.header) + np.random.default_rng(seed).bytes(200_000)
    for seed, idx in enumerate(mnist.IDX_FILES)
}
ARCHIVES = {f"{name}.gz": gzip.compress(contents) for name, contents in CONTENTS.items()}
STORED = b"".join(contents[-200_000:] for contents in CONTENTS.values())
FIRST = "train-images-idx3-ubyte"


@pytest.fixture
def stand_ins(monkeypatch):
    files = [
        mnist.IdxFile(name, len(body) - 200_000, len(body), hashlib.sha256(body).hexdigest())
        for name, body in CONTENTS.items()
    ]
    monkeypatch.setattr(mnist, "IDX_FILES", files)
    monkeypatch.setattr(mnist, "DOWNLOAD_BYTES", len(STORED))


@pytest.fixture
def mirrors(monkeypatch, stand_ins):
    """Makes folders of one local server the mirrors."""
    files = {f"{folder}/{name}": ARCHIVES[name] for folder in ("good", "cut") for name in ARCHIVES}
    files |= {f"wrong/{name}": gzip.compress(b"other data") for name in ARCHIVES}
    with mirror(files) as server:

        def use(*folders):
            urls = ",".join(f"{server.url}/{folder}" for folder in folders)
            monkeypatch.setenv(mnist.MIRRORS_VARIABLE, urls)
            return server

        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield use


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    library = FolderLibrary(tmp_path_factory.mktemp("whole"))
    mnist.add_from_files(outside("mnist"), library.mnist_folder)
    return library


def test_it_is_downloaded_once_with_progress(mirrors, tmp_path):
    server, shares = mirrors("good"), []
    mnist.download(tmp_path, shares.append)
    mnist.download(tmp_path)
    assert (tmp_path / STORED_FILE).read_bytes() == STORED
    assert len(server.requests) == 4
    assert shares == sorted(shares)
    assert shares[0] < 0.1
    assert shares[-1] == 1


def test_a_second_caller_sees_the_progress_and_waits_for_the_first(mirrors, tmp_path):
    server = mirrors("good")
    server.flowing.clear()
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(mnist.download, tmp_path) for _ in range(2)]
        share = wait_until(lambda: mnist.download_progress(tmp_path))
        server.flowing.set()
    assert [call.result() for call in calls] == [None, None]
    assert 0 < share <= 1 / 8
    assert len(server.requests) == 4
    assert mnist.download_progress(tmp_path) is None


def test_it_comes_through_a_socks_proxy(mirrors, monkeypatch, tmp_path):
    port = mirrors().server_port
    monkeypatch.setenv(mnist.MIRRORS_VARIABLE, f"http://localhost:{port}/good")
    monkeypatch.setenv("http_proxy", "socks://name:secret@127.0.0.1:1")
    with pytest.raises(Refusal, match="socks5://") as refused:
        mnist.download(tmp_path)
    assert "secret" not in str(refused.value)
    with socks_proxy(port) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        mnist.download(tmp_path)
    assert proxy.hosts == ["localhost"] * 4
    assert (tmp_path / STORED_FILE).read_bytes() == STORED


def test_bad_mirrors_are_passed_over(mirrors, tmp_path):
    mirrors("absent", "wrong", "cut", "good")
    mnist.download(tmp_path)
    assert (tmp_path / STORED_FILE).read_bytes() == STORED


def test_when_all_mirrors_fail_the_error_says_why_and_what_to_do(mirrors, tmp_path):
    mirrors("absent", "wrong", "cut")
    with pytest.raises(Refusal, match=r"1 answered 404.*2 sent .* checksum.*3 could") as refused:
        mnist.download(tmp_path)
    assert f"add-mnist FOLDER --data-dir {quoted(tmp_path.parent)}" in str(refused.value)
    assert not mnist.is_installed(tmp_path)
    assert mnist.download_progress(tmp_path) is None


@pytest.mark.parametrize(
    "place",
    [
        lambda name: f"{name}.gz",
        lambda name: name,
        lambda name: f"{name}/{name.replace('-idx', '.idx')}",
        lambda name: f"MNIST/raw/{name}",
        lambda name: f"{name.upper()}.GZ",
    ],
    ids=["gzipped", "unpacked", "each in a folder", "torchvision", "capitals"],
)
def test_files_are_added_however_they_were_unpacked(stand_ins, tmp_path, place):
    source = tmp_path / "my [data]"
    for name, contents in CONTENTS.items():
        path = source / place(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ARCHIVES[f"{name}.gz"] if path.suffix.lower() == ".gz" else contents)
    mnist.add_from_files(source, tmp_path / "mnist")
    assert (tmp_path / "mnist" / STORED_FILE).read_bytes() == STORED


def test_a_missing_or_damaged_file_is_named(stand_ins, tmp_path):
    with pytest.raises(Refusal, match=f"has no {FIRST}"):
        mnist.add_from_files(tmp_path, tmp_path / "mnist")
    (tmp_path / f"{FIRST}.gz").write_bytes(ARCHIVES[f"{FIRST}.gz"][:-50])
    with pytest.raises(Refusal, match=f"{FIRST}.gz fails MNIST's checksum"):
        mnist.add_from_files(tmp_path, tmp_path / "mnist")


def test_the_whole_set_is_split_as_nielsen_splits_it(whole):
    data = prepare(MnistData(source="mnist"), 0, whole)
    assert data.sizes == {"train": 50_000, "validation": 10_000, "test": 10_000}
    assert data.train.y[:10].tolist() == [5, 0, 4, 1, 9, 2, 1, 3, 1, 4]
    assert data.test.y[:10].tolist() == [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]
    assert data.samples.x[:60_000].mean() / 255 == pytest.approx(0.1307, abs=1e-4)
    assert data.encoding.x_scaling is None
    assert data.samples.notes == ("Uses the whole of MNIST.",)


def test_the_samples_parts_come_from_the_same_parts_of_the_whole(whole):
    sample, full = (prepare(MnistData(source=s), 0, whole) for s in ("mnist_sample", "mnist"))
    for name, rows in sample.parts.items():
        known = dict(zip(map(bytes, full.parts[name].x), full.parts[name].y, strict=True))
        assert [known.get(bytes(image)) for image in rows.x] == rows.y.tolist()


def test_one_of_nielsens_runs_reaches_his_accuracy(whole):
    preset = PRESETS["nielsen-cross-entropy"]
    run = Run(resolve(TrainSpec.parse(preset.spec), whole))
    assert run.advance().columns["test_accuracy"].max() >= preset.published["test_accuracy"] - 0.005


def test_some_digits_and_fewer_images(tmp_path):
    chosen = MnistData(source="mnist_sample", digits=[8, 3], images=300)
    data = prepare(chosen, 0, FolderLibrary(tmp_path))
    assert sum(data.sizes.values()) == 300
    assert data.sizes["test"] == pytest.approx(50, abs=5)
    assert data.encoding.classes == [3, 8]
    assert data.samples.notes == ("Uses 300 of the built-in sample of 6,000 MNIST images.",)


def test_pixels_are_predicted_from_bytes_or_fractions(tmp_path):
    data = prepare(MnistData(source="mnist_sample"), 0, FolderLibrary(tmp_path))
    images = data.test.x[:3]
    for rows in (images, images.tolist(), (images / 255).tolist(), images.reshape(3, 28, 28)):
        np.testing.assert_allclose(data.encoding.numbers(rows), images / 255)
    with pytest.raises(Refusal, match="Pixels run from"):
        data.encoding.numbers([[-1] * 784])
