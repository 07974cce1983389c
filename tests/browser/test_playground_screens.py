"""The playground on a projector and a phone, by keyboard and by touch."""

from playwright.sync_api import expect

from tests.support.playground import Playground

OVERFLOW = """() => {
  const { scrollWidth, clientWidth, scrollHeight, clientHeight } = document.documentElement;
  return [scrollWidth - clientWidth, scrollHeight - clientHeight];
}"""


def test_a_first_start_on_a_projector_is_clear_in_both_themes(page, check_accessibility):
    page.route("**/api/health", lambda route: route.fulfill(json={"compiling": True}))
    playground = Playground(page)
    notice = page.get_by_text("compiling the engine")
    expect(notice).to_be_visible()
    page.unroute_all(behavior="wait")
    expect(notice).to_be_hidden()

    playground.press("Step")
    playground.until_chart(lambda chart: chart["traces"])
    assert page.evaluate(OVERFLOW) == [0, 0]
    for part in (
        playground.button("Play"),
        playground.button("Spiral"),
        playground.field("Test share"),
        playground.field("Dropout"),
        playground.surface,
        page.locator(".diagram"),
        page.locator("#curves .chart"),
    ):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator(".field:visible:not([data-help])").all_inner_texts() == []
    check_accessibility(page)

    light = playground.picture()
    playground.press("Switch theme")
    assert playground.picture() != light
    playground.press("Draw", "More settings")
    check_accessibility(page)


def test_the_keyboard_alone_is_enough(page):
    playground = Playground(page)
    keyboard = page.keyboard
    keyboard.press("s")
    expect(playground.epoch).to_have_text("1")
    keyboard.press("Space")
    expect(playground.button("Pause")).to_be_visible()
    keyboard.press("r")
    expect(playground.epoch).to_have_text("0")

    playground.button("Spiral").focus()
    keyboard.press("Tab")
    expect(playground.button("Circles")).to_have_css("outline-style", "solid")
    expect(page.locator(".help-bubble")).to_have_text("Circles")
    keyboard.press("Space")
    assert playground.until_spec(lambda spec: spec["data"]["source"] == "circles")["start_paused"]

    playground.button("Layer 1, unit 1").focus()
    for key in ("ArrowDown", "Enter"):
        keyboard.press(key)
    expect(playground.field("From x₁")).to_be_focused()
    keyboard.press("Escape")
    expect(playground.button("Layer 1, unit 2")).to_be_focused()

    # After a click, Space plays rather than pressing that button again.
    playground.press("Add a layer")
    keyboard.press("Space")
    playground.until("stage.epoch > 0")
    assert len(playground.read("stage.run.job.spec.model.hidden")) == 4


def test_a_finger_draws_on_a_phone(new_page, check_accessibility):
    page = new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    playground = Playground(page)
    assert page.evaluate(OVERFLOW)[0] == 0
    touch = page.context.new_cdp_session(page)
    for name in ("Draw", "Clear"):
        playground.button(name).tap()
    for label, across in enumerate((0.3, 0.8)):
        playground.button(f"Class {label}").tap()
        page.evaluate("scrollTo(0, 0)")
        for kind, down in (("touchStart", 0.8), ("touchMove", 0.5), ("touchMove", 0.2)):
            x, y = playground.pixel(across, down)
            touch.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        # A finger that lifts while it moves is a fling, and Chromium drops the tap that stops one.
        page.wait_for_timeout(200)
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        playground.until(f"stage.form.spec.data.y.includes({label})")
        assert page.evaluate("scrollY") == 0
    playground.button("Step").tap()
    expect(playground.epoch).to_have_text("1")
    assert len(playground.read("stage.run.job.spec.data.x")) > 40
    check_accessibility(page)
