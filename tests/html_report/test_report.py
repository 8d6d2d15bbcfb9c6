import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from avsrbench.html_report import clips
from avsrbench.workflow.__main__ import run_job
from tests.support.projects import build, guesser, write_clip

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

MARKUP = "</script><img src=x onerror=window.ran=1> & <b>"
MANY = 2000


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    lines = ["video,text,speaker,consent"]
    for name, consent in (("a", "true"), ("b", "true"), ("c", "true"), ("private", "false")):
        write_clip(folder / "ours" / f"{name}.mp4")
        lines.append(f"{name}.mp4,bin blue {MARKUP} now,{MARKUP},{consent}")
    (folder / "ours/transcripts.csv").write_text("\n".join(lines))
    for name, last in (("ref", "three"), ("hyp", "four five")):
        texts = (f"v{n % 50}/<i>{n}\tone two {last if n == 1234 else 'three'}\n" for n in range(MANY))
        (folder / f"{name}.txt").write_text("".join(texts))
    files = {"hypotheses": str(folder / "hyp.txt"), "references": str(folder / "ref.txt")}
    config = {
        "results": str(folder / "results"),
        "corpora": {"grid": {"format": "folder", "root": str(folder / "ours")}},
        "models": {"guess": guesser(label=MARKUP, modalities=["vo", "ao", "av"])},
        "imports": [{"model": "other", "modality": "vo", "corpus": "lrs2", **files}],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clips, "CLIPS_PER_CORPUS", 2)
        plan = build(config, figures=["samples"])
        run_job(plan, "html_report")
    return plan


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, report):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.goto((report.paths.html_report() / "index.html").as_uri())
    yield page
    assert not faults and page.evaluate("window.ran") is None
    page.close()


def cells(page, table):
    return page.locator(f"section[data-name={table}] td button")


def test_a_cell_shows_all_modalities_and_its_provenance_as_text(page, report):
    expect(page.locator("main section")).to_have_count(len(report.fillable("table")) + 1)
    assert page.locator("section img").evaluate("image => image.naturalWidth") > 0
    expect(page.locator("section[data-name=grid] tbody th").first).to_have_text(MARKUP)
    cells(page, "grid").first.click()
    expect(page.locator("#utterances li")).to_have_count(4)
    first = page.locator("#utterances li").first
    expect(first).to_contain_text(f"speaker {MARKUP}")
    assert [label.split()[0] for label in first.locator(".labels span").all_inner_texts()] == ["Ref", "VO", "AO", "AV"]
    page.get_by_text("Provenance", exact=True).click()
    expect(page.locator("#trails")).to_contain_text("guesser.py")
    expect(page.locator("body b, dialog img")).to_have_count(0)


def test_a_bounded_sample_of_clips_plays_with_sound(page):
    cells(page, "grid").first.click()
    expect(page.locator("video")).to_have_count(2)
    play = """async video => {
        await video.play();
        await new Promise(done => video.onended = done);
        return [video.videoWidth, video.webkitAudioDecodedByteCount > 0];
    }"""
    assert page.locator("video").first.evaluate(play) == [96, True]


def test_no_clip_is_made_without_consent(report, tmp_path):
    made = clips.write_clips(report.paths.results, "manifests/grid.jsonl", [], tmp_path)
    assert sorted(made) == ["a", "b", "c"] and len(list(tmp_path.iterdir())) == 3


def test_many_utterances_come_worst_first_by_the_page_and_are_searchable(page):
    assert page.locator("script[src^='data/']").count() == 0
    cells(page, "lrs").filter(has_text="0.03").click()
    expect(page.locator("#status")).to_contain_text("25 of 2,000")
    worst = page.locator("#utterances li").first
    expect(worst).to_contain_text("<i>1234")
    expect(worst.locator(".S, .I")).to_have_text(["four", "five"])
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#status")).to_contain_text("50 of 2,000")
    page.fill("#search", "FIVE")
    expect(page.locator("#utterances li")).to_have_count(1)


def test_the_keyboard_reaches_a_difference_and_comes_back(page):
    cells(page, "grid").first.focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#title")).to_contain_text("Δ")
    page.select_option("#part", index=1)
    expect(page.locator(".own").first).to_contain_text("AV")
    page.keyboard.press("Escape")
    expect(cells(page, "grid").nth(3)).to_be_focused()
