"""The server's page in Chromium, with a stub pipeline."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import nltk
import pytest
from browser import LAPTOP, PHONE, chromium, saved, scrolls_sideways, tab
from PIL import Image
from playwright.sync_api import expect
from stub_pipeline import ALL_LAYERS, OTHER_LAYERS, StubPipeline, served, until

import ramura
from ramura.data.render.latex import draw_forest, draw_tikz_dependency, latex_document

LONG_WORDS = [f"word{number:02}long" for number in range(40)]
LONG = " ".join(LONG_WORDS)
STUB = StubPipeline()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def shared_page(browser):
    with served(STUB, max_bytes=20_000) as address, tab(browser) as page:
        page.goto(address)
        yield page


@pytest.fixture
def page(shared_page):
    shared_page.set_viewport_size(LAPTOP)
    shared_page.reload()
    return shared_page


def submit(page, text):
    page.get_by_role("textbox").fill(text)
    page.get_by_role("textbox").press("Enter")


def parse(page, text):
    submit(page, text)
    expect(page.get_by_role("status")).to_have_text(re.compile(r"\d+ sentences?"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def copied(page, name):
    button(page, name).click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def svg_texts(data):
    return [node.text for node in ElementTree.fromstring(data).iter() if node.tag.endswith("text")]


def test_trees_are_drawn_with_probabilities_and_text_stays_text(page):
    parse(page, "Tôi thích cà phê. <b>a</b> & <img src=x>")
    expect(page.locator("h2")).to_have_text(["Tôi thích cà phê.", "<b>a</b> & <img src=x>"])
    shown = page.locator("svg").first.locator("text").all_text_contents()
    assert {"cà phê", "S", "NP", "VP", "80%", "90%"} <= set(shown)
    assert page.locator("main b, main img").count() == 0


def test_the_lines_choice_decides_where_sentences_end(page):
    for rule, sentences in (("sentences", ["a. B", "C"]), ("wrapped", ["a.", "B C"])):
        page.get_by_role("combobox").select_option(rule)
        parse(page, "a. B\nC")
        expect(page.locator("h2")).to_have_text(sentences)


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_a_long_tree_fits_the_window_and_zooms(page, viewport):
    page.set_viewport_size(viewport)
    parse(page, LONG)
    # Fitted, this tree would be too small to read, so it starts as an indented list.
    assert page.locator(".list .word:visible").all_text_contents() == LONG_WORDS
    assert not scrolls_sideways(page)
    button(page, "Tree").click()
    fitted = page.locator("svg").bounding_box()["width"]
    assert 0.9 * viewport["width"] < fitted < viewport["width"]
    for name, scale in (("Zoom in", 1.5), ("Zoom in", 2.25), ("Zoom out", 1.5), ("Fit", 1)):
        button(page, name).click()
        assert page.locator("svg").bounding_box()["width"] == pytest.approx(scale * fitted, abs=1)
        assert not scrolls_sideways(page)


def test_folding_applies_to_both_views_and_to_what_is_saved(page):
    parse(page, "a b c d e f g h")
    phrases = page.locator("svg .phrase")
    expect(phrases).to_have_text(["S", "NP", "NP", "VP", "VP", "NP", "VP"])
    phrases.nth(1).click()
    expect(phrases).to_have_text(["S", "NP", "VP", "NP", "VP"])
    (sentence,) = STUB("a b c d e f g h")
    assert copied(page, "Copy LaTeX") == draw_forest(sentence, folded=[1])
    assert svg_texts(saved(page, button(page, "Save SVG"))[1]).count("NP") == 2
    button(page, "Indented").click()
    expect(page.locator(".list .word")).to_have_text(["a b c d", "e", "f", "g", "h"])
    page.locator(".list .phrase").last.press("Enter")
    expect(page.locator(".list .word")).to_have_text(["a b c d", "e", "f", "g h"])
    button(page, "Unfold all").click()
    expect(phrases).to_have_count(7)


def test_copied_brackets_read_back_in_nltk(page):
    parse(page, "Tôi \\ thích (cà phê)")
    leaves = nltk.Tree.fromstring(copied(page, "Copy brackets")).leaves()
    assert (len(leaves), leaves[2:]) == (6, ["thích", "-LRB-", "cà_phê", "-RRB-"])


def test_copying_works_without_https(page):
    parse(page, "a b")
    page.evaluate(
        "window.kept = navigator.clipboard; "
        "Object.defineProperty(navigator, 'clipboard', {value: undefined}); 0"
    )
    button(page, "Copy brackets").click()
    assert page.evaluate("kept.readText()") == "(TOP (S (N a) (N b)))"


def test_a_tree_is_saved_as_svg_png_and_latex(page):
    text = "Tôi thích cà phê $ & %"
    parse(page, text)
    name, svg = saved(page, button(page, "Save SVG"))
    assert (name, {"cà phê", "&", "80%"} <= set(svg_texts(svg))) == ("tree-1.svg", True)
    name, png = saved(page, button(page, "Save PNG"))
    image = Image.open(io.BytesIO(png)).convert("L")
    width = float(ElementTree.fromstring(svg).get("width"))
    assert (name, image.width) == ("tree-1.png", int(3 * width))
    assert (image.getpixel((0, 0)), image.getextrema()[0] < 50) == (255, True)
    name, latex = saved(page, button(page, "Save LaTeX"))
    assert (name, latex.decode()) == ("tree-1.tex", latex_document(map(draw_forest, STUB(text))))
    page.get_by_label("Show probabilities").uncheck()
    assert page.locator(".probability:visible").count() == 0
    assert "80%" not in svg_texts(saved(page, button(page, "Save SVG"))[1])


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_printing_keeps_every_word_and_no_button(page):
    parse(page, f"Tôi đi. {LONG}")
    # The second sentence is drawn once it is in view, so the page's last button may be the first's.
    long = page.locator("article").last
    button(long, "Tree").click()
    for _ in range(3):
        button(long, "Zoom in").click()
    pdf = page.pdf(prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()
    # In the heading, in the shrunken picture, and in the indented list that is printed with it.
    assert [text.count(word) for word in LONG_WORDS] == [3] * 40
    assert (text.count("Tôi"), "Save" in text, "Parse" in text) == (2, False, False)


def test_progress_is_shown_and_cancel_keeps_the_earlier_trees(page):
    parse(page, "Earlier.")
    STUB.calls.clear()
    filler = "x" * 3000
    submit(page, f"{filler}. HOLD {filler}. Dropped {filler}.")
    expect(page.get_by_role("status")).to_have_text("Parsed 1 of 3…")
    assert page.get_by_role("progressbar").evaluate("bar => [bar.value, bar.max]") == [1, 3]
    until(lambda: len(STUB.calls) == 2)
    button(page, "Cancel").click()
    STUB.release()
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    expect(page.get_by_role("progressbar")).to_be_hidden()
    expect(page.locator("h2")).to_have_text(["Earlier."])


def test_an_error_keeps_the_earlier_trees_and_speaks_of_the_page(page):
    parse(page, "Earlier.")

    def check(text, message):
        submit(page, text)
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert not re.search("body|bytes|JSON|request|--", page.get_by_role("alert").inner_text())
        expect(page.locator("h2")).to_have_text(["Earlier."])

    check("a" * 30_000, "too much text")
    check("FAIL", "The model failed on this text")
    check(("a " * 1900 + ". ") * 2, "sentences are too long")
    check("  ", "no words")
    page.route("**/page/parse", lambda route: route.abort(), times=1)
    check("a", "does not answer")
    parse(page, "Later.")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_hidden()


def test_lemmas_and_arcs_are_shown_and_word_lists_are_taken(browser):
    stub = StubPipeline(ALL_LAYERS, segments=False)
    with served(stub) as address, tab(browser, PHONE) as page:
        page.goto(address)
        expect(page.get_by_text("spaces between its words")).to_be_visible()
        expect(page.get_by_role("combobox")).to_be_hidden()
        parse(page, "Tôi cà␣phê")
        figure = page.locator("figure").last
        expect(figure.locator("svg .value")).to_have_text(["tôi", "cà phê"])
        assert sorted(figure.locator("svg .relation").all_text_contents()) == ["nmod", "root"]
        button(figure, "Table").click()
        cells = figure.locator("tbody tr").first.locator("bdi")
        expect(cells).to_have_text(["Tôi", "2", "nmod", "NOUN", "N", "Number=Sing", "tôi"])
        assert not scrolls_sideways(page)
        assert "1\tTôi\ttôi\tNOUN\tN\tNumber=Sing\t2\tnmod" in copied(page, "Copy CoNLL-U")
        (sentence,) = stub.predict([["Tôi", "cà phê"]])
        name, latex = saved(page, button(figure, "Save LaTeX"))
        assert (name, draw_tikz_dependency(sentence) in latex.decode()) == ("arcs-1.tex", True)


def test_any_layer_is_shown_by_its_kind(browser):
    with served(StubPipeline(("xpos", "tree", *OTHER_LAYERS))) as address, tab(browser) as page:
        page.goto(address)
        parse(page, "Ana vine")
        expect(page.locator("[name=show-picture]")).to_have_text(["Tree", "names", "links"])
        _, names, links = page.locator("figure").all()
        assert {"PERSON", "40%"} <= set(names.locator("svg text").all_text_contents())
        assert {"after", "Xx", "40%"} <= set(links.locator("svg text").all_text_contents())
        expect(links.locator("th")).to_have_text(["#", "word", "head", "relation", "xpos", "shape"])
        names.locator("svg .phrase").click()
        expect(names.locator("svg .folded")).to_have_text("PERSON")


def test_each_copied_sentence_has_its_own_id_and_all_can_be_saved(browser, tmp_path):
    stub, text = StubPipeline(ALL_LAYERS), "Il parle des chats. Tôi thích cà phê.\n\nMưa."

    def ids(conllu):
        return re.findall("# sent_id = (.+)", conllu)

    with served(stub) as address, tab(browser, {"width": 1366, "height": 3000}) as page:
        page.goto(address)
        parse(page, "Earlier.")
        copies = [copied(page, "Copy CoNLL-U")]
        parse(page, text)
        for article in page.locator("article").all():
            button(article, "Copy CoNLL-U").click()
            expect(article.get_by_text("Copied.")).to_be_visible()
            copies.append(page.evaluate("navigator.clipboard.readText()"))
        assert len(set(ids("".join(copies)))) == 4
        files = dict(
            saved(page, button(page, f"Save all as {label}"))
            for label in ("CoNLL-U", "brackets", "JSON Lines")
        )
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert ids(files["sentences.conllu"].decode()) == ids("".join(copies[1:]))
    assert list(ramura.read(tmp_path / "sentences.jsonl")) == stub(text)
    for name, layer in (("sentences.conllu", "dependencies"), ("sentences.mrg", "tree")):
        found = [getattr(one, layer) for one in ramura.read(tmp_path / name)]
        assert found == [getattr(one, layer) for one in stub(text)]


@pytest.mark.parametrize("share", [0.125, 0.845004, 0.834996])
def test_probabilities_are_the_same_in_both_views_and_after_a_fold(page, monkeypatch, share):
    def shown():
        return set(page.locator("figure .probability").all_text_contents())

    monkeypatch.setattr(STUB, "bracket_probability", share)
    parse(page, "a b c d e f g h")
    assert shown() == {"90%", f"{share:.0%}"}
    page.locator("svg .phrase").nth(1).click()
    expect(page.locator("svg .phrase")).to_have_count(5)
    assert shown() == {"90%", f"{share:.0%}"}


def test_on_a_phone_the_table_shows_each_word_beside_its_relation(browser):
    with served(StubPipeline(ALL_LAYERS)) as address, tab(browser, PHONE) as page:
        page.goto(address)
        parse(page, f"a {'Donaudampfschifffahrts' * 3} b c d e f")
        for row in page.locator("tbody tr").all():
            boxes = [cell.bounding_box() for cell in row.locator("td").all()]
            assert all(box["x"] >= 0 and box["x"] + box["width"] <= PHONE["width"] for box in boxes)
            assert len({box["y"] for box in boxes[:4]}) == 1
        assert not page.locator(".list").last.evaluate("one => one.scrollWidth > one.clientWidth")


def test_after_back_the_pictures_follow_the_box(page):
    page.get_by_label("Show probabilities").uncheck()
    page.get_by_role("link", name="API").click()
    page.wait_for_url("**/openapi.json")
    page.go_back()
    expect(page.get_by_label("Show probabilities")).not_to_be_checked()
    parse(page, "a b")
    assert page.locator(".probability:visible").count() == 0
    page.get_by_label("Show probabilities").check()
    expect(page.locator("svg .probability").first).to_be_visible()


def test_an_error_is_in_view_however_far_the_page_is_scrolled(page):
    page.set_viewport_size(PHONE)
    parse(page, LONG)
    page.route("**/page/fold", lambda route: route.abort(), times=1)
    page.locator(".list .phrase").last.click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert page.evaluate("scrollY") > PHONE["height"]
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    button(page, "Close").click()
    expect(page.get_by_role("alert", include_hidden=True)).to_be_hidden()


def test_many_sentences_are_drawn_as_they_come_into_view_or_are_printed(page):
    parse(page, " ".join(f"Word {number}." for number in range(400)))
    assert (page.locator("h2").count(), page.locator("svg").count() < 20) == (400, True)
    last = page.locator("article").last
    last.scroll_into_view_if_needed()
    expect(last.locator("svg")).to_contain_text("399")
    assert page.locator("svg").count() < 40
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("svg").count() == 400


def test_a_sentence_too_long_to_parse_is_explained(page):
    parse(page, "a " * 2001)
    expect(page.get_by_text("2,001 words. One of over 2,000 is tagged but not")).to_be_visible()
    assert (page.locator("tbody tr").count(), page.locator(".phrase").count()) == (2001, 0)
    assert "likely" not in page.locator("main").inner_text()


def test_the_user_chooses_among_several_models(browser):
    others = {"<b>arcs": StubPipeline(("upos", "dependencies"), segments=False)}
    with served(StubPipeline(), others=others) as address, tab(browser) as page:
        page.goto(address)
        parse(page, "a b")
        expect(page.locator("[name=show-picture]")).to_have_text(["Tree"])
        page.get_by_label("Model").select_option("<b>arcs")
        expect(page.get_by_text("spaces between its words")).to_be_visible()
        submit(page, "a b")
        expect(page.locator("[name=show-picture]")).to_have_text(["Arcs"])
