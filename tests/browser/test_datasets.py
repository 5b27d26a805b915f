import re

from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, link, press, rows


def choose(page, content, name="quiz.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)


def test_a_spreadsheet_becomes_scored_experiments(page, project):
    page.goto(f"/projects/{project['slug']}/experiments")
    press(page, "New experiment from a file")
    lines = "".join(f"q{n};a{n};{'a' if n < 2 else 'b'}{n};a{n}\n" for n in range(8))
    choose(page, f"\ufeffFrage;expected answer;old;new\n{lines};x;x;x\n")
    expect(page.get_by_role("alert")).to_contain_text("No column holds the input")
    expect(page.get_by_role("button", name="Import and score")).to_be_disabled()

    page.get_by_label("Use Frage as").select_option("input")
    page.get_by_label("Use old as").select_option("actual_output")
    page.get_by_label("Use new as").select_option("actual_output")
    expect(page.get_by_text("8 rows · 2 experiments · 1 bad row left out")).to_be_visible()
    expect(page.get_by_role("list", name="Bad rows")).to_contain_text("Row 10 'Frage' is empty")
    press(page, "Import and score")

    expect(rows(page, "Experiments").filter(has_text="old")).to_contain_text("0.250")
    expect(rows(page, "Experiments").filter(has_text="new")).to_contain_text("1.000")


def test_another_file_starts_its_mapping_afresh(page, project):
    page.goto(f"/projects/{project['slug']}/datasets")
    press(page, "Upload dataset")
    choose(page, "input,topic\n")
    expect(page.get_by_role("alert")).to_contain_text("a header, but no rows")
    choose(page, "input,topic\nq,x\n")
    page.get_by_label("Use topic as").select_option("ignore")
    choose(page, "topic,input\nx,q\ny,r\n")
    expect(page.get_by_text("2 rows")).to_be_visible()
    expect(page.get_by_label("Use topic as")).to_have_value("metadata")
    press(page, "Import")
    expect(rows(page, "Items").last).to_contain_text("topic: y")

    press(page, "Upload items")
    choose(page, "input\nonly\n")
    page.get_by_label("Replace the items").check()
    press(page, "Import")
    expect(rows(page, "Items")).to_have_text([re.compile("only")])


def test_markup_in_a_name_a_column_and_an_item_stays_text(page, project):
    page.goto(f"/projects/{project['slug']}/datasets")
    press(page, "Upload dataset")
    choose(page, f"input,{MARKUP}\n{MARKUP},{MARKUP}\n")
    expect(rows(page, "Columns").last.locator("td").first).to_have_text(MARKUP)
    assert_inert(page)
    page.get_by_label("Name").fill(MARKUP)
    press(page, "Import")
    expect(page.locator("main h1")).to_have_text(MARKUP)
    link(page, "#1").click()
    expect(page.get_by_role("dialog").locator(".prose")).to_have_text(MARKUP)
    assert_inert(page)
    press(page, "Close")
    link(page, "Datasets").click()
    expect(link(page, MARKUP)).to_be_visible()
    assert_inert(page)


def test_items_are_paged_searched_exported_and_added_to_a_new_version(page, lab):
    dataset = lab.dataset(60)
    lab.start(lab.experiment(dataset))
    page.goto(f"/projects/{lab.project['slug']}/datasets/{dataset['id']}")
    link(page, "Next").click()
    expect(rows(page, "Items")).to_have_count(10)
    page.get_by_label("Search items").fill("q42")
    page.keyboard.press("Enter")
    expect(rows(page, "Items")).to_have_count(1)
    with page.expect_download() as download:
        link(page, "Export as JSONL").click()
    assert len(download.value.path().read_text().splitlines()) == 60

    press(page, "Add item")
    page.get_by_label("Input").fill("one more")
    page.get_by_label("Metadata").fill("{oops")
    press(page, "Save item")
    expect(page.get_by_role("alert")).to_contain_text("Metadata: This is not valid JSON")
    page.get_by_label("Metadata").fill('{"order": 9007199254740993}')
    press(page, "Save item")
    expect(rows(page, "Items").last).to_contain_text("order: 9007199254740993")
    press(page, "Remove item #60")
    press(page, "Remove item")
    expect(link(page, "#60")).to_have_count(0)
    page.get_by_label("Version", exact=True).select_option(label="v1")
    expect(page.get_by_text("60 items. This version is frozen")).to_be_visible()


def test_another_projects_dataset_is_not_found(page, api, lab):
    other = api.post("/projects", json={"name": f"not {lab.project['name']}"}).json()
    page.goto(f"/projects/{other['slug']}/datasets/{lab.dataset()['id']}")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()
