"""The report in a real browser, at phone and laptop widths."""

import csv
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from browser import LAPTOP, PHONE, chromium, saved, scrolls_sideways, tab
from playwright.sync_api import expect
from predictions import GOLD, PREDICTED, TRAIN, sentence
from support import tree

import ramura
from ramura.analysis.reports.api import report

ODD = "</script><u>Việt"
SYSTEM = "<b>a-system-with-a-rather-long-name"
LONG = 40


def flat(label, relation):
    """A sentence that is too wide to draw on any medium."""
    leaves = " ".join(f"(N longword{number})" for number in range(LONG))
    relations = "root" + f" {relation}" * (LONG - 1)
    return sentence(f"(S ({label} {leaves}))", [0] + [1] * (LONG - 1), relations, "x " * LONG)


def odd(label):
    return sentence(f"(S ({label} (N {ODD})))", [0], "root", ODD)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    gold = [flat("NP", "flat"), *GOLD * 6, odd("<i>"), GOLD[1]]
    predicted = [flat("QP", "list"), *PREDICTED * 6, odd("PP"), ramura.Sentence([])]
    ramura.write(gold, folder / "gold.jsonl", format="jsonl")
    systems = {SYSTEM: predicted, "perfect": gold}
    report(folder / "gold.jsonl", systems, train=TRAIN, samples=100, out=folder / "report.html")
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module", params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def opened(request, browser):
    with tab(browser, request.param) as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert all(url.startswith(("file:", "data:", "blob:")) for url in requested)


@pytest.fixture
def page(opened, address):
    opened.goto(address + "#")
    expect(opened.locator("#report")).to_be_visible()
    return opened


def table(page, title):
    return page.locator("figure.table", has=page.locator("figcaption", has_text=title)).first


def follow(page, title, text):
    table(page, title).get_by_role("link", name=text, exact=True).first.click()
    expect(page.locator("#cards article").first).to_be_visible()
    return page.locator("#cards article")


def lengths(cards):
    return [
        int(re.search(r"(\d+) words?", text)[1]) for text in cards.locator("h4").all_inner_texts()
    ]


def test_a_label_leads_to_its_sentences_shortest_first_and_back(page):
    cards = follow(page, "Scores by label", "NP")
    assert page.locator("#sentences [role=status]").inner_text() == "14 sentences, shortest first."
    assert lengths(cards) == [2] * 7 + [4] * 3
    page.locator("#show-all").click()
    assert lengths(cards) == [2] * 7 + [4] * 6 + [LONG]
    assert cards.nth(7).locator("li").all_inner_texts() == ["mice: gold NP, predicted PP"]
    assert "gave no answer" in cards.nth(6).inner_text()
    assert "gold.jsonl:3 " in cards.first.inner_text()
    gold, predicted = (one.bounding_box() for one in cards.first.locator("svg").all())
    assert gold["y"] == predicted["y"]
    assert gold["x"] + gold["width"] <= predicted["x"]
    assert cards.first.locator("rect.chosen + text").all_text_contents() == ["NP", "PP"]
    assert not scrolls_sideways(page)
    page.go_back()
    expect(table(page, "Scores by label").get_by_role("link", name="NP")).to_be_in_viewport()


def test_confusions_of_every_layer_lead_to_their_sentences(page):
    for title, text, expected in (
        ("relation confusions", "det", "the: gold det of cats (2), predicted det of chase (3)"),
        ("label confusions", "<i>", f"{ODD}: gold <i>, predicted PP"),
        ("tag confusions", "V", "mice: gold N, predicted V"),
        ("lemmas of unseen words", "mouse", "mice: gold mouse, predicted mice"),
    ):
        assert set(follow(page, title, text).locator("li").all_inner_texts()) == {expected}
        assert page.locator("b, i, u").count() == 0
        page.locator("#back").click()


def test_a_tree_that_is_too_wide_is_written_until_its_drawing_is_asked_for(page):
    card = follow(page, "label confusions", "QP")
    expect(card.locator("svg").first).to_be_hidden()
    assert card.locator("pre .chosen").all_inner_texts() == ["NP", "QP"]
    card.get_by_role("button", name="Drawing").click()
    drawing = card.locator("svg").first
    assert drawing.bounding_box()["width"] == float(drawing.get_attribute("width"))
    assert not scrolls_sideways(page)


def test_nothing_is_hidden_or_tiny(page):
    assert not scrolls_sideways(page)
    assert not page.evaluate(
        """[...document.querySelectorAll("#report *:not(svg)")].some(one =>
               getComputedStyle(one).overflowY !== "visible" && one.tagName !== "IMG")"""
    )
    scales = page.evaluate("[...document.images].map(one => one.width / one.naturalWidth)")
    assert len(scales) > 5
    assert min(scales) >= 1
    assert "/gold.jsonl" not in page.locator("#report").inner_text()


def test_tables_figures_and_trees_are_saved(page):
    name, content = saved(page, table(page, "Label counts").get_by_role("link", name="CSV"))
    assert name == "label-counts.csv"
    assert ["NP", "20"] in list(csv.reader(io.StringIO(content.decode())))
    _, content = saved(page, table(page, "Label counts").get_by_role("link", name="LaTeX"))
    assert content.split(b"\n")[1] == rb"\begin{tabular}{lr}"
    chart = page.locator("figure.chart").first
    name, content = saved(page, chart.get_by_role("button", name="PNG"))
    assert (name, content[:4]) == ("f1-by-label.png", b"\x89PNG")
    _, content = saved(page, chart.get_by_role("button", name="SVG"))
    assert "<i>" in ElementTree.fromstring(content).itertext()
    card = follow(page, "label confusions", "<i>")
    name, content = saved(page, card.get_by_role("button", name="SVG").first)
    assert name == "sentence-20-gold.svg"
    assert ODD in ElementTree.fromstring(content).itertext()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_print_cuts_no_column_and_shrinks_no_tree(browser, address):
    with tab(browser, PHONE) as page:
        page.goto(address)
        command = ["pdftotext", "-bbox", "-", "-"]
        boxes = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True).stdout
    found = re.findall(r'yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>', boxes.decode())
    words = [text for *_, text in found]
    assert "Holm" in words
    assert "Save:" not in words
    assert max(float(right) for _, right, _, _ in found) < 595 - 40  # A4's width, less the margin.
    last = [float(low) - float(top) for top, _, low, text in found if text == f"longword{LONG - 1}"]
    assert len(last) >= 2
    assert min(last) > 7
    # Chromium shrinks the whole page if anything is too wide for it. The text is 10 points.
    assert (
        min(float(low) - float(top) for top, _, low, text in found if text == "Convention:") >= 10
    )


def opened_list(browser, folder, gold, predicted, width):
    systems = {"a": predicted, "b": predicted}
    report(gold, systems, train=TRAIN, samples=100, examples=0, out=folder / "r.html")
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.goto((folder / "r.html").as_uri())
    return page, follow(page, "Label counts", "NP")


def test_a_list_for_two_systems_counts_a_sentence_once_and_prints_whole(browser, tmp_path):
    page, cards = opened_list(browser, tmp_path, GOLD * 6, PREDICTED * 6, 1280)
    assert page.locator("#sentences [role=status]").inner_text().startswith("12 sentences")
    assert (cards.count(), page.locator("#show-all").inner_text()) == (20, "Show the other 2")
    page.pdf()
    assert cards.count() == 24
    page.close()


def test_wide_trees_stand_side_by_side_on_a_wide_screen(browser, tmp_path):
    leaves = " ".join(f"(N word{number})" for number in range(18))
    gold, predicted = ([tree(f"(S ({label} {leaves}))")] for label in ("NP", "VP"))
    page, cards = opened_list(browser, tmp_path, gold, predicted, 1600)
    drawings = cards.first.locator("svg").all()
    first, second = (one.bounding_box() for one in drawings)
    assert 2 * float(drawings[0].get_attribute("width")) > 1600
    assert first["y"] == second["y"]
    assert not scrolls_sideways(page)
    page.close()


def test_each_line_of_a_deep_tree_starts_at_its_own_depth(browser, tmp_path):
    nested = "(X (N word) " * 30 + "(N averyveryveryverylongwordindeed)" + ")" * 30
    gold, predicted = ([tree(f"({label} {nested})")] for label in ("NP", "VP"))
    page, cards = opened_list(browser, tmp_path, gold, predicted, 390)
    nodes = cards.first.locator("pre").first.locator(".node").all()
    starts = [one.bounding_box()["x"] for one in nodes if one.inner_text() == "X"]
    assert (len(set(starts)), starts) == (30, sorted(starts))
    last = nodes[-1].bounding_box()
    assert starts[-1] < last["x"] < last["x"] + last["width"] < 390
    assert not scrolls_sideways(page)
    page.close()
