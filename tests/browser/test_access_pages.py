"""Signing in, the Class page, watching a shared run, and the API's reference."""

import re

from playwright.sync_api import expect

from tests.support.data_files import flats
from tests.support.reference import endless
from tests.support.server import wait_until


def test_a_lecturer_lets_a_class_in_and_shares_a_run(
    class_server, new_page, allowed_errors, check_accessibility
):
    allowed_errors.append("status of 401")
    class_server.call("DELETE", "class", sign_out=True)
    job_id = class_server.submit(endless(name="<b>Follow</b> me", pace=5))
    lecturer, student = (new_page(base_url=f"{class_server.url}/") for _ in range(2))

    lecturer.goto("class.html")
    for token in ("a wrong token", class_server.token):
        lecturer.get_by_label("Link or token").fill(token)
        lecturer.get_by_role("button", name="Sign in").click()
        if token != class_server.token:
            expect(lecturer.get_by_role("alert")).to_contain_text("not valid")
            check_accessibility(lecturer)
    lecturer.get_by_role("button", name="Make a class link").click()
    link = lecturer.get_by_label("Class link").input_value()
    mine = lecturer.locator("#own li", has_text="<b>Follow</b> me")
    mine.get_by_role("button", name="Share").click()
    expect(lecturer.locator("#shared")).to_contain_text("<b>Follow</b> me")
    check_accessibility(lecturer)

    student.goto(link)
    student.get_by_role("link", name="Class", exact=True).click()
    expect(student.get_by_text("You are a member")).to_be_visible()
    assert student.evaluate("document.cookie") == ""
    student.get_by_role("link", name="Follow").click()
    expect(student.get_by_text("You are watching a shared run")).to_be_visible()
    assert f"job={job_id}" in student.url
    student.close()

    lecturer.goto(f"./#job={job_id}")
    lecturer.get_by_role("button", name="Share").click()
    expect(lecturer.get_by_label("Link for watching")).to_have_value(re.compile(f"job={job_id}"))
    lecturer.get_by_label("Let the class watch").uncheck()
    wait_until(lambda: not class_server.get(f"jobs/{job_id}")["shared"])

    lecturer.goto("class.html")
    lecturer.get_by_role("button", name="End the class").click()
    lecturer.get_by_role("dialog").get_by_role("button", name="End the class").click()
    expect(lecturer.get_by_text("0 members")).to_be_visible()
    lecturer.get_by_role("button", name="Sign out").click()
    lecturer.get_by_role("dialog").get_by_role("button", name="Sign out").click()
    expect(lecturer.get_by_label("Link or token")).to_be_visible()
    class_server.call("DELETE", f"jobs/{job_id}")


def tables_page(new_page, person, fragment=""):
    page = new_page(base_url=f"{person.url}/", extra_http_headers=person.headers)
    page.goto(f"tables.html{fragment}")
    return page


def upload(person, name):
    return person.http.post("api/datasets", files={"file": (name, flats())}).json()["id"]


def test_the_owners_reading_of_a_members_table_leaves_it_to_the_member(class_server, new_page):
    member = class_server.member()
    upload(class_server, "mine.csv")
    theirs = upload(member, "theirs.csv")
    page = tables_page(new_page, class_server)
    expect(page.locator(".table-name")).to_have_text("mine.csv")
    page.get_by_role("combobox", name="Your tables").select_option(theirs)
    expect(page.locator(".card-head")).to_contain_text("Member")
    page.get_by_label("Type of floor").select_option("category")
    expect(page.locator("optgroup[label=Yours]")).to_contain_text("theirs.csv")
    assert member.get(f"datasets/{theirs}")["rows"] == 120


def test_a_run_can_be_watched_without_its_table(class_server, new_page):
    data = {"source": "table", "dataset": upload(class_server, "own.csv"), "target": "rent"}
    job_id = class_server.finish({"data": data, "training": {"epochs": 2}})
    class_server.call("PATCH", f"jobs/{job_id}", {"shared": True})
    page = tables_page(new_page, class_server.member(), f"#job={job_id}")
    expect(page.get_by_text("True rent")).to_be_visible()
    class_server.call("DELETE", f"jobs/{job_id}")
    expect(page.get_by_text("Drop a table here")).to_be_visible()


def test_without_a_login_the_class_page_says_how_to_get_one(page):
    page.goto("class.html")
    expect(page.get_by_text("descentlab --host 0.0.0.0")).to_be_visible()


def test_the_reference_works_offline_and_runs_its_example(page, check_accessibility):
    page.goto("docs")
    page.get_by_text("Create Job").wait_for()
    check_accessibility(page)
    page.get_by_text("Create Job").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody")).to_contain_text(
        re.compile("201.*moons", re.S)
    )
