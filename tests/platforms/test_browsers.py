"""Every page in Firefox and in WebKit, the engine of Safari. `.ci/browsers` installs both."""

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.support.browsers import firefox, recording_server, webkit
from tests.support.data_files import flats
from tests.support.server import wait_until

# Selenium's own WebKit driver sets off this warning.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

SHORT = {"trials": 1, "training": {"epochs": 30}}
LINK = """const [page, spec, done] = arguments;
import(new URL("js/lib/link.js", location)).then(({ linkTo }) => linkTo(page, { spec })).then(done);
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with recording_server(tmp_path_factory.mktemp("open"), workers=2) as server:
        yield server


@pytest.fixture(scope="module")
def class_server(tmp_path_factory):
    with recording_server(tmp_path_factory.mktemp("class"), token="the-owners-token") as server:
        yield server


@pytest.fixture(scope="module", params=[firefox, webkit])
def started(request):
    with request.param() as browser:
        yield browser


@pytest.fixture
def browser(started):
    yield started
    errors = started.take_errors()
    started.open("about:blank")
    assert not errors


def open_setup(browser, server, page, spec):
    """Follow the link that the pages would make for a set-up."""
    browser.open(f"{server.url}/runs.html")
    browser.open(f"{server.url}/{browser.driver.execute_async_script(LINK, page, spec)}")


def test_the_playground_trains(browser, server):
    open_setup(browser, server, "./", {"training": {"epochs": 30}})
    browser.expect_pictures()
    surface = browser.find("canvas", "output over the data")
    untrained = browser.run("return arguments[0].toDataURL()", surface)
    browser.press("Play")
    browser.find(".epoch strong", "^30$")
    browser.expect_pictures()
    assert browser.run("return arguments[0].toDataURL()", surface) != untrained
    for view in ("Space", "Gallery", "Inspector", "Health"):
        browser.press(view)
        browser.expect_pictures()


def test_a_lesson_runs(browser, server):
    browser.open(f"{server.url}/learn.html")
    browser.find("a[href*='lesson=neuron']").click()
    browser.press("Run")
    browser.find(".lesson-transport", "Run again")
    browser.find(".equations math")
    browser.expect_pictures()


def test_a_drawn_digit_is_read(browser, server):
    browser.open(f"{server.url}/digits.html")
    browser.find(".badge.done")
    browser.press("Clear")
    pad = browser.find(".pad canvas")
    reach = pad.size["height"] // 3
    stroke = ActionChains(browser.driver).move_to_element_with_offset(pad, 4, -reach)
    stroke.click_and_hold().move_by_offset(-8, 2 * reach).release().perform()
    answer = browser.find("[aria-label='The digit that the network reads']")
    browser.until(lambda: answer.text == "1", "reading of 1")
    browser.expect_pictures()


def test_an_uploaded_table_trains(browser, server, tmp_path):
    file = tmp_path / f"flats for {browser.driver.name}.csv"
    file.write_text(flats(), encoding="utf-8")
    browser.open(f"{server.url}/tables.html")
    browser.choose_file(file)
    browser.find(".table-name", file.name)
    browser.press("Train")
    browser.find(".badge.done")
    browser.expect_pictures()


def test_a_sweep_runs(browser, server):
    spec = {"kind": "sweep", "axes": {"width": [2, 4, 8]}, **SHORT}
    open_setup(browser, server, "double-descent.html", spec)
    browser.find(".launcher", "3 models")
    browser.press("Run the sweep")
    browser.find(".launcher", "3 of 3 trained")
    browser.expect_pictures()


def test_a_search_runs(browser, server):
    spec = {"kind": "sweep", "search": True, "axes": {"width": [2, 4, 8]}, **SHORT}
    open_setup(browser, server, "search.html", spec)
    browser.find(".launcher", "3 models")
    browser.press("Run the search")
    browser.find(".launcher", "3 of 3 trained")
    browser.press("Open the winner")
    browser.find("#model canvas")
    browser.expect_pictures()


def test_kernels_are_compared(browser, server):
    open_setup(browser, server, "ntk.html", {"kind": "ntk", "widths": [4, 32], **SHORT})
    browser.find("p", "Press Compare to train")
    browser.press("Compare")
    browser.find("#toolbar *", "2 of 2 trained")
    browser.expect_pictures()


def test_a_run_is_listed(browser, server):
    job_id = server.finish({"training": {"epochs": 3}})
    browser.open(f"{server.url}/runs.html")
    browser.find(f"[data-job='{job_id}']")


def test_the_reference_lists_the_calls(browser, server):
    browser.open(f"{server.url}/docs")
    browser.find(".opblock-summary-path", "/api/jobs")


def test_the_owner_signs_in_and_opens_a_class(browser, class_server):
    class_server.call("DELETE", "class", sign_out=True)
    browser.open(f"{class_server.url}/class.html")
    browser.find("#token").send_keys(class_server.token)
    browser.press("Sign in")
    browser.press("Make a class link")
    assert "#token=" in browser.find("#role input").get_property("value")


def test_a_value_box_shows_all_its_values(browser, server):
    browser.open(f"{server.url}/double-descent.html")
    box = browser.find(".axis textarea")
    hidden_height = "return arguments[0].scrollHeight - arguments[0].clientHeight"
    assert browser.run(hidden_height, box) == 0
    before = box.size["height"]
    box.send_keys(Keys.END, "".join(f", {width}" for width in range(200, 216)))
    assert box.size["height"] > before
    assert browser.run(hidden_height, box) == 0


def test_the_address_follows_many_quick_changes(browser, server):
    """Safari throws an error at the 101st change of the address in a short time."""
    browser.open(f"{server.url}/runs.html")
    browser.run(
        """import(new URL("js/lib/link.js", location)).then(async ({ writeLink }) => {
          for (let step = 1; step <= 250; step++) {
            writeLink({ job: `${step}` });
            await new Promise((next) => setTimeout(next));
          }
        })"""
    )
    browser.until(lambda: browser.run("return location.hash") == "#job=250", "last address")


@pytest.mark.parametrize("fault", ["api/main.js", "missing.js"])
def test_a_script_that_fails_would_be_noticed(browser, server, fault):
    browser.open(f"{server.url}/runs.html")  # which lacks what the API page's script calls
    script = "Object.assign(document.createElement('script'), {type: 'module', src: arguments[0]})"
    browser.run(f"document.head.append({script})", f"js/{fault}")
    assert fault in wait_until(browser.take_errors)[0]


def test_a_blank_canvas_would_be_noticed(browser, server):
    browser.open(f"{server.url}/")
    name = "The network's output over the data"
    surface = browser.find("canvas", name)
    browser.run("arguments[0].replaceWith(arguments[0].cloneNode())", surface)
    assert name in browser.pictures()["blank"]
