import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from action_understanding.evaluation.report.page import render_report
from action_understanding.evaluation.thresholds import Threshold
from action_understanding.progress import ProgressModel
from action_understanding.progress.actions import Action

from ..scenes import evaluate, write_scene, write_table
from ..test_live import robot

pytestmark = pytest.mark.usefixtures("own_cache")

OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
MARKUP = "<img src=x onerror=alert(1)>&amp;"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert program, "the report's tests need chromium or google-chrome on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE.split())


@pytest.fixture
def show(browser, tmp_path):
    """Open an outcome's report, which must load nothing else and cause no complaint."""
    page, path = browser.new_page(), tmp_path / "report.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def open_report(outcome):
        path.write_text(render_report(outcome.metrics, outcome.sources), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (requests, complaints) == ([path.as_uri()], [])


def test_two_models_stand_side_by_side_and_users_text_stays_text(show, tmp_path):
    model = ProgressModel.load("interactions")
    other = tmp_path / f"{MARKUP}.safetensors"
    replace(model, members={name: 0 * each for name, each in model.members.items()}).save(other)
    write_scene(tmp_path / MARKUP)
    write_scene(tmp_path / "b", 3)
    (tmp_path / f"{MARKUP}.mcap").write_text("not a bag")
    rows = f"{MARKUP},handshake,2,5,3,4", f"b,{MARKUP},2,3", "b,engage,4,5", f"{MARKUP}.mcap,none"
    outcome = evaluate(
        write_table(tmp_path, *rows),
        ["interactions", str(other)],
        thresholds=[Threshold.parse("recall=0.9", "min")],
    )
    page, metrics = show(outcome), outcome.metrics

    columns = page.locator("#progress thead th").all_inner_texts()
    assert columns[1:5] == ["interactions", str(other), "clock", "constant"]
    figures = metrics["progress"], metrics["compared"], *metrics["progress"]["baselines"].values()
    cells = page.locator("#progress tr", has_text="late start").locator("td").all_inner_texts()
    assert [text.split()[0] for text in cells[:4]] == [
        f"{each['late_mse']['value']:.4f}" for each in figures[:4]
    ]
    assert cells[0] != cells[1]
    assert page.locator("img, script").count() == 0
    assert f"{MARKUP}.mcap" in page.inner_text("#failed")
    assert "Missed: progress.recall" in page.inner_text("#thresholds")
    assert page.locator("#intent tr", has_text="AUROC").is_visible()
    page.locator("#worst-rows a", has_text=MARKUP).click()
    assert MARKUP in page.inner_text(":target summary")
    assert page.locator(":target .telic, :target .atelic").count() == 3
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_perfect_robot_s_curve_is_drawn_on_the_labelled_one(show, tmp_path):
    action = replace(Action.between("reach", ["contact"]), durations=(2.0, 2.0))
    replace(ProgressModel.load("interactions"), actions=(action,)).save(tmp_path / "model")
    robot(tmp_path / "bag", intent=lambda time: (0, 1, 0) if 3 <= time < 9 else (1, 0, 0))
    table = write_table(tmp_path, "bag,reach,2,6,4")
    page = show(evaluate(table, [str(tmp_path / "model")], live=""))

    def box(selector):
        return page.locator(f".timeline {selector}").evaluate(
            "shape => ['x', 'y', 'width', 'height'].map(side => shape.getBBox()[side])"
        )

    *_, whole, _ = box(".strip")
    assert box(".truth") == pytest.approx([whole * 2 / 12, 0, whole * 4 / 12, 64], abs=1)
    assert box(".model0 .line") == pytest.approx(box(".truth"), abs=1)
    assert box(".suspicion")[::2] == pytest.approx([whole * 3 / 12, whole * 6 / 12], abs=1)
    events = page.locator(".timeline .fired").all_text_contents()
    assert [text.split()[1] for text in events] == ["start", "contact", "end"]
    assert page.locator("#progress tr", has_text="Latency, median").is_visible()


@pytest.mark.parametrize("row", ["bad.mcap,hug,1,2", "a,none"])
def test_a_report_with_nothing_to_score_says_so(show, tmp_path, row):
    write_scene(tmp_path / "a", seconds=1)
    (tmp_path / "bad.mcap").write_text("not a bag")
    assert "0 labelled actions" in show(evaluate(write_table(tmp_path, row))).inner_text("body")
