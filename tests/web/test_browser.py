"""Each page's whole journey, in Chromium."""

import base64
import re
import shutil

import polars as pl
import pytest

import homeworth
from homeworth.api import demo
from homeworth.errors import HomeworthError
from homeworth.money import money

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 360, "height": 740}}
FIT = 180_000


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def estimate(village, row, photos=()):
    return money(village.model.predict(row, photos=[photos] if photos else None)["estimate"][0])


def test_price_one(serve, visit, village):
    page, photo = visit(serve(village.model, photos=village.photos), **PHONE), village.photo(0)
    shown = page.locator("#estimate")
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
            transfer.items.add(new File([bytes], "<img src=x>.jpg", {type: "image/jpeg"}));
            return transfer;
        }""",
        base64.b64encode(photo.read_bytes()).decode(),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(shown).to_have_text(estimate(village, {}, [photo]))
    expect(page.locator("#look-alikes img")).to_have_count(6)
    for picture in (page.locator("#regions .layer"), page.locator("#look-alikes img").first):
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)

    page.locator(".asks a").first.click()
    expect(page.locator("[name^='fact.']:focus")).to_have_count(1)
    page.get_by_text("more facts").click()
    page.get_by_label("District").select_option(village.hostile)
    page.get_by_label("Area", exact=True).fill("100")
    row = {"district": village.hostile, "area": 100}
    expect(shown).to_have_text(estimate(village, row, [photo]))
    page.get_by_label("Area", exact=True).fill("160")
    expect(shown).to_have_text(larger := estimate(village, row | {"area": 160}, [photo]))
    expect(page.locator(".moved")).to_contain_text("+")
    expect(page.locator("#glance")).to_contain_text(larger)
    expect(page.get_by_label("Area", exact=True)).to_be_focused()
    expect(page.locator("#waterfall")).to_contain_text("area: 160")
    expect(page.locator("#places svg")).to_be_visible()
    expect(page.locator("#comparables")).to_contain_text("<script>window.hacked=1</script>")

    page.get_by_label("Asking price").fill("cheap")
    expect(page.get_by_label("Asking price")).to_have_accessible_description(re.compile("above zero"))
    page.get_by_label("Asking price").fill(str(int(larger.replace(",", "")) // 2))
    expect(page.locator("#verdict")).to_contain_text("Under-priced")
    page.reload()
    expect(shown).to_have_text(larger)
    assert fits_the_screen(page)

    with page.expect_popup() as opened:
        page.get_by_role("button", name="Print the valuation").click()
    expect(opened.value.locator("main")).to_contain_text(f"{round(int(larger.replace(',', '')), -3):,}")
    expect(opened.value.get_by_role("button", name="Print")).to_be_visible()
    opened.value.emulate_media(media="print")
    expect(opened.value.get_by_role("navigation")).to_be_hidden()

    page.get_by_role("button", name="Remove").click()
    expect(shown).to_have_text(estimate(village, row | {"area": 160}))


@pytest.mark.parametrize("script", [True, False])
def test_price_one_by_keyboard_with_or_without_script(serve, visit, village, script):
    page = visit(serve(village.model), java_script_enabled=script)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("[name='fact.area']:focus").count():
            break
    page.keyboard.type("140")
    page.keyboard.press("Enter")
    expect(page.locator("#estimate")).to_have_text(estimate(village, {"area": 140}))


def test_price_many(serve, visit, village, tmp_path):
    page, cheap = visit(serve(village.model), **PHONE), village.new["id"][5]
    price = pl.when(id=cheap).then(pl.col("price") * 0.45).otherwise("price")
    village.new.with_columns(price=price).write_csv(table := tmp_path / "offers.csv")
    page.get_by_role("link", name="Price many").click()
    page.get_by_label("Your table").set_input_files(village.photo(0))
    page.get_by_role("button", name="Price the table").click()
    expect(page.get_by_label("Your table")).to_have_accessible_description(
        re.compile("a picture, not a table")
    )
    page.get_by_label("Your table").set_input_files(table)
    page.get_by_role("button", name="Price the table").click()
    rows = page.locator("tbody")
    expect(rows.first).to_contain_text(str(cheap))
    expect(rows.first).to_contain_text("</td><script>")
    assert fits_the_screen(page)
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(20)

    dearest = money(village.model.predict(table)["estimate"].max())
    for order in ("ascending", "descending"):
        page.get_by_role("link", name="Estimate", exact=True).click()
        expect(page.locator("[aria-sort]")).to_have_attribute("aria-sort", order)
    expect(rows.first).to_contain_text(dearest)
    page.get_by_label("Verdict").select_option("under")
    page.get_by_label("Find in any column").fill(str(cheap))
    expect(page.locator("#count")).to_have_text("1 of 70 rows")
    for name, read in (("CSV", pl.read_csv), ("Excel", pl.read_excel)):
        with page.expect_download() as started:
            page.get_by_role("link", name=f"Download {name}").click()
        started.value.save_as(saved := tmp_path / started.value.suggested_filename)
        assert read(saved).select("id", "verdict").rows() == [(cheap, "under")]
    page.get_by_role("link", name="Valuation of row 6").click()
    expect(page.locator("main")).to_contain_text(money(village.model.predict(table)["estimate"][5]))


def test_learn_from_my_data_and_read_the_report(serve, visit, village, tiny_encoder, tmp_path):
    page = visit(serve(encoder=str(tiny_encoder)), **PHONE)
    page.get_by_label("Your table").set_input_files(village.folder / "sales.csv")
    page.get_by_label("Photos, if you have them").set_input_files(
        shutil.make_archive(tmp_path / "all", "zip", village.folder, "photos")
    )
    page.get_by_role("button", name="Read the table").click()
    survey = page.locator(".column", has_text="survey_1")
    expect(survey.locator(".tag")).to_have_text("Fact")
    survey.get_by_role("combobox").select_option("Leave out")
    expect(survey.locator(".tag")).to_have_text("Left out")
    page.reload()
    expect(survey.get_by_role("combobox")).to_have_value("ignore")
    assert fits_the_screen(page)

    page.get_by_label("A quick first look").check()
    page.get_by_role("button", name="Learn the prices").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The fit was cancelled")).to_be_visible()
    page.get_by_role("button", name="Learn the prices").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Your model is ready")).to_be_visible(timeout=FIT)

    with page.expect_download() as started:
        page.get_by_role("link", name="Download the model").click()
    state = homeworth.load(started.value.path()).state
    assert state.encoding is not None
    assert "survey_1" not in state.schema.facts
    page.get_by_role("link", name="Read the report").click()
    expect(page.get_by_role("link", name="How good is it?")).to_have_attribute("aria-current", "page")
    expect(page.locator("main svg").first).to_be_visible()
    assert fits_the_screen(page)


def test_the_demo_works_without_its_extra(serve, visit, monkeypatch):
    def missing():
        raise HomeworthError("not installed")

    monkeypatch.setattr(demo, "demo_tables", missing)
    page = visit(serve())
    page.get_by_role("button", name="Try the demo").click()
    expect(page.get_by_text("A simulated town")).to_be_visible(timeout=FIT)
    page.get_by_role("link", name="Price many").click()
    with page.expect_download() as started:
        page.get_by_role("link", name="later sales").click()
    page.get_by_label("Your table").set_input_files(started.value.path())
    page.get_by_role("button", name="Price the table").click()
    expect(page.locator("#count")).to_contain_text("100 rows")


def test_a_folder_of_photos_can_be_dropped(serve, visit, village, tmp_path):
    page, rows = visit(serve(village.model)), village.new.head(2).drop("price")
    rows.write_csv(tmp_path / "two.csv")
    for row, home in enumerate(rows["id"]):
        (folder := tmp_path / "album" / str(home)).mkdir(parents=True)
        shutil.copy(village.photo(row), folder / "front.jpg")
    page.goto("/many")
    page.get_by_label("Your table").set_input_files(tmp_path / "two.csv")
    drag = {
        "x": 20,
        "y": 200,
        "data": {"items": [], "files": [str(tmp_path / "album")], "dragOperationsMask": 1},
    }
    tools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        tools.send("Input.dispatchDragEvent", {"type": step} | drag)
    expect(page.locator("#photos")).to_have_js_property("files.length", 2)
    page.get_by_role("button", name="Price the table").click()
    expected = village.model.predict(rows, photos=village.photos)["estimate"]
    expect(page.locator(".worth")).to_have_text([money(amount) for amount in expected])
