"""The playground as a user handles it, and short ways to see what it shows."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.server import wait_until

PATIENCE = 90  # seconds


class Playground:
    def __init__(self, page, address="./"):
        self.page = page
        self.surface = page.get_by_role("img", name="The network's output over the data")
        self.epoch = page.locator(".epoch strong")
        self.headline = page.locator(".headline strong")
        page.goto(address)
        self.until("stage.frame")

    def read(self, expression):
        """A JavaScript expression's value; `stage` is what the page shows."""
        return self.page.evaluate(
            f"import(new URL('js/playground/main.js', document.baseURI))"
            f".then(({{stage}}) => {expression})"
        )

    def until(self, expression):
        wait_until(lambda: self.read(f"Boolean({expression})"), PATIENCE)

    def until_spec(self, condition):
        """The spec of the run on show, once it meets `condition`."""

        def met():
            spec = self.read("stage.frame && stage.run.job.spec")
            return spec and condition(spec) and spec

        return wait_until(met, PATIENCE)

    @property
    def job_id(self):
        return self.read("stage.run.job.id")

    @property
    def address(self):
        """The page's address, once it names the run on show."""
        expect(self.page).to_have_url(re.compile(f"job={self.job_id}"))
        return self.page.url

    @property
    def address_without_job(self):
        return "./#spec=" + parse_qs(urlsplit(self.address).fragment)["spec"][0]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true")

    def type(self, label, value):
        self.field(label).fill(str(value))
        self.field(label).press("Enter")

    def type_folded(self, label, value):
        self.press("More settings")
        self.type(label, value)
        self.page.keyboard.press("Escape")

    def full_speed(self):
        self.field("Speed").press("End")

    def train(self, epochs):
        """Play at full speed, until the run ends after `epochs`."""
        self.type_folded("Epochs", epochs)
        self.full_speed()
        self.press("Play")
        self.until_done(epochs)

    def until_done(self, epochs):
        expect(self.epoch).to_have_text(f"{epochs:,}")
        expect(self.button("Play")).to_be_visible()

    def scrub(self, epoch):
        self.field("Epoch shown").fill(str(epoch))
        expect(self.epoch).to_have_text(f"{epoch:,}")

    def pixel(self, across, down):
        """The window's coordinates at shares of the surface's width and height."""
        box = self.surface.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*self.pixel(*start))
        mouse.down()
        mouse.move(*self.pixel(*end), steps=3)
        mouse.up()

    def picture(self):
        return self.surface.evaluate("canvas => canvas.toDataURL()")

    def chart(self):
        """Plotly's traces by name, and the texts of its marks."""
        return self.page.locator("#curves .js-plotly-plot").evaluate(
            """({data, layout}) => ({
              traces: Object.fromEntries(data.map(({name, x, y}) => [name, {x, y}])),
              marks: layout.annotations.map(({text, x}) => [text, x]),
            })"""
        )

    def until_chart(self, condition):
        return wait_until(lambda: condition(chart := self.chart()) and chart, PATIENCE)
