import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.support import link, rows, send, span


def test_a_refused_form_keeps_what_was_typed(page, project):
    page.goto("/")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill(project["name"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("exists")
    expect(page.get_by_label("Name")).to_have_value(project["name"])

    name = f"<b>Справка</b> {uuid.uuid4().hex[:6]}"
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    link(page, "Production").click()
    expect(page.get_by_text("Point any OpenTelemetry exporter")).to_be_visible()


def test_each_figure_of_a_project_leads_to_its_traces(page, api, project):
    send(api, project, [span(1, "fine")], [span(1, "fine")], [span(1, "failing", error="No")])
    page.goto("/")
    row = rows(page, "Projects").filter(has_text=project["name"])
    row.get_by_role("link", name=re.compile(r"33\.3%\s*1 of 3")).click()
    expect(rows(page, "Traces")).to_have_text([re.compile("failing")])


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/nowhere", "There is no page at this address."),
        ("/projects/absent/production", "no project with the id or slug 'absent'"),
        ("/projects/{slug}/traces/a%2Fb%20c.d", "no trace with the id a/b c.d"),
        ("/projects/{slug}/production?cursor=%00", "This cursor is not one of ours"),
        ("/projects/{slug}/traces/absent", "no trace with the id absent"),
        ("/projects/{slug}/production?since=soon", "Since: Input should be a valid datetime"),
        ("/projects/{slug}/experiments/compare?baseline=1&candidate=2", "no experiment"),
    ],
)
def test_a_wrong_address_is_explained_inside_the_frame(page, api, project, address, message):
    send(api, project, [span(1, "any")])
    page.goto(address.format(**project))
    expect(page.get_by_role("alert")).to_contain_text(message)
    link(page, "Go to Projects").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Projects")


def test_switching_project_never_shows_the_previous_ones_data(page, api, project):
    other = api.post("/projects", json={"name": f"other-{project['slug']}"}).json()
    send(api, project, [span(1, "ours")])
    send(api, other, [span(1, "theirs")])
    held = []
    is_holding = False

    def relay(socket):
        backend = socket.connect_to_server()
        backend.on_message(lambda m: held.append((socket, m)) if is_holding else socket.send(m))

    page.route_web_socket(re.compile("_event"), relay)
    page.goto(f"/projects/{project['slug']}/production")
    expect(link(page, "ours")).to_be_visible()

    is_holding = True
    page.get_by_role("button", name="Switch project").click()
    page.get_by_role("menuitem", name=other["name"]).click()
    expect(page.get_by_role("status", name="Loading")).to_be_visible()
    expect(link(page, "ours")).to_have_count(0)

    while held:
        socket, message = held.pop(0)
        socket.send(message)
    is_holding = False
    expect(link(page, "theirs")).to_be_visible()


def test_the_colour_mode_is_remembered(page):
    page.goto("/")
    page.get_by_role("button", name="Dark mode").click()
    page.get_by_role("button", name="Light mode").wait_for()
    page.reload()
    expect(page.locator("html")).to_have_class(re.compile("dark"))
