"""The Digits page."""

import numpy as np
import pytest
from playwright.sync_api import expect

from descentlab.data.mnist import mnist_samples
from descentlab.spec.data import MnistData

TURN = np.linspace(0, 2 * np.pi, 13)
# In hundredths of the pad. The 7 is small and in a corner.
DRAWINGS = {
    "0": list(zip(50 + 20 * np.sin(TURN), 50 - 32 * np.cos(TURN), strict=True)),
    "1": [(54, 15), (47, 85)],
    "7": [(8, 10), (28, 10), (16, 38)],
}


def draw(page, stroke):
    page.get_by_role("button", name="Clear").click()
    box = page.locator(".pad canvas").bounding_box()
    for index, (x, y) in enumerate(stroke):
        page.mouse.move(box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100)
        if not index:
            page.mouse.down()
    page.mouse.up()


def centre_of_mass(images):
    images = np.reshape(images, (-1, 28, 28)).sum(axis=0)
    return [np.average(np.arange(28), weights=images.sum(axis=axis)) for axis in (0, 1)]


def test_it_trains_at_once_and_reads_drawn_digits(page, tmp_path, check_accessibility):
    sent = []
    page.on("request", lambda call: call.url.endswith("/predict") and sent.append(call))
    page.goto("digits.html")
    expect(page.locator(".badge.done")).to_be_visible()
    expect(page.get_by_text("Uses the built-in sample")).to_be_visible()
    mnist = centre_of_mass(mnist_samples(MnistData(source="mnist_sample"), tmp_path).x)
    answer = page.get_by_label("The digit that the network reads")
    for digit, stroke in DRAWINGS.items():
        draw(page, stroke)
        expect(answer).to_have_text(digit)
    image = np.reshape(sent[-1].post_data_json["x"], (28, 28))
    assert centre_of_mass(image) == pytest.approx(mnist, abs=0.3)
    assert (image.max(axis=1) > 0.3).sum() in (19, 20, 21)
    expect(page.get_by_role("list", name="Outputs").get_by_role("listitem")).to_have_count(10)

    expect(page.locator(".confusion tbody td")).to_have_count(100)
    mistake = page.locator(".mistakes button").first
    mistake.click()
    expect(answer).to_have_text(mistake.inner_text()[-1])
    check_accessibility(page)


def test_fewer_digits_and_what_happens_offline(page, allowed_errors):
    allowed_errors.append("status of 422")
    page.goto("digits.html")
    expect(page.locator(".mistakes button").first).to_be_visible()
    for digit in "01245679":
        page.get_by_role("group", name="Digits").get_by_role("button", name=digit).click()
    train = page.get_by_role("button", name="Train", exact=True)
    train.click()
    expect(page.locator(".confusion tbody td")).to_have_count(4)
    expect(page.get_by_role("list", name="Outputs").get_by_role("listitem")).to_have_count(2)

    page.get_by_label("Preset").select_option(label="Nielsen: quadratic cost")
    expect(page.get_by_text("The first run downloads MNIST")).to_be_visible()
    train.click()
    expect(page.get_by_text("descentlab data add-mnist")).to_be_visible()
