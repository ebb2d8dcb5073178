import itertools
import random
from dataclasses import replace

import pytest
from chromium_driver import CHROMIUM, DRIVER, launch

import modeling_relex as relex
from modeling_relex import Document, Entity, Relation

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")

AXES = (("top", "bottom"), ("left", "right"))
TEXT = "😀 TiO2 powder was dried at 80 °C."
ENTITIES = (Entity(2, 13, "Material", 0.9), Entity(2, 6, "Formula", 0.4), Entity(18, 23, "Operation", 0.9))
PREDICTED = Document(TEXT, ENTITIES, (Relation(2, 0, "on", 0.6), Relation(1, 0, "names", 0.8)), id="first")
GOLD = Document(
    TEXT, (ENTITIES[0], ENTITIES[2], Entity(27, 32, "Condition")), (Relation(1, 0, "on"), Relation(2, 1, "at"))
)


@pytest.fixture(scope="module")
def browser():
    with launch() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(page):
        (tmp_path / "page.html").write_text(page, encoding="utf-8")
        browser.open(tmp_path / "page.html")
        return browser

    yield show
    assert browser.complaints() == []


def rectangles(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.getBoundingClientRect().toJSON())"
    return browser.run(script, selector)


def inside(inner, outer):
    return all(outer[low] <= inner[low] <= inner[high] <= outer[high] for low, high in AXES)


def overlap(first, second):
    return all(first[low] < second[high] and second[low] < first[high] for low, high in AXES)


def dense_document(seed, words=120):
    """Most words are entities, and most relations are short."""
    rng = random.Random(seed)
    text, entities = "", []
    for _ in range(words):
        word = rng.choice(["5", "mL", "stirred", "Co(NO3)2·6H2O", "solution", "h"])
        if rng.random() < 0.6:
            entities.append(Entity(len(text), len(text) + len(word), rng.choice(["Number", "Material-Descriptor"])))
        text += word + " "
    ends = {(head, (head + rng.choice([-3, -1, 1, 1, 2, 9])) % len(entities)) for head in range(len(entities))}
    return Document(text, entities, [Relation(*pair, rng.choice(["Of", "Next_Operation"])) for pair in sorted(ends)])


def test_nested_entities_and_arrows_sit_on_their_words(show):
    browser = show(relex.view(PREDICTED))
    assert browser.texts(".words") == [TEXT]
    assert browser.texts(".entity title") == [
        "Material: “TiO2 powder” [2, 13) · score 0.90",
        "Formula: “TiO2” [2, 6) · score 0.40",
        "Operation: “dried” [18, 23) · score 0.90",
    ]
    material, formula, operation = rectangles(browser, ".entity rect")
    words = dict(zip(browser.texts(".words tspan"), rectangles(browser, ".words tspan"), strict=True))
    assert inside(words["TiO2"], formula) and inside(formula, material) and inside(words["dried"], operation)
    tips = rectangles(browser, ".tip")
    assert [tip["bottom"] for tip in tips] == pytest.approx([material["top"]] * 2, abs=1)
    assert not overlap(*tips)


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_paragraph_wraps_with_every_label_readable(show, seed):
    document = dense_document(seed)
    browser = show(relex.view(document))
    assert len(browser.texts("svg")) > 4
    assert "".join(browser.texts(".words")) == document.text
    assert len(browser.texts(".tag")) == len(document.entities)
    tipped = browser.texts(".relation:has(.tip) title")
    assert len(tipped) >= len(document.relations)
    labels = rectangles(browser, ".caption text, .tag, .words tspan")
    (card,) = rectangles(browser, "article")
    assert all(inside(label, card) for label in labels)
    shrunk = [{**label, "left": label["left"] + 1, "top": label["top"] + 1} for label in labels]
    assert not any(overlap(*pair) for pair in itertools.combinations(shrunk, 2))


def test_an_arrow_to_another_line_names_its_far_end(show):
    document = Document("mixed\n\nthen dried", [Entity(0, 5, "Op"), Entity(12, 17, "Op")], [Relation(0, 1, "next")])
    browser = show(relex.view(document))
    assert browser.texts(".caption text") == ["next ↓ dried", "next ↑ mixed"]
    assert browser.texts("svg:has(.tip) .words") == ["then dried"]


def test_right_to_left_text_starts_on_the_right(show):
    browser = show(relex.view(Document("שלום עולם", [Entity(0, 4, "A"), Entity(5, 9, "B")])))
    first, second = rectangles(browser, ".entity rect")
    assert first["left"] > second["right"]
    assert inside(rectangles(browser, ".words tspan")[0], first)


def test_markup_stays_text_and_nothing_is_requested(show):
    text = "</script><img src=x>"
    browser = show(relex.view(Document(text, [Entity(0, 9, text)], [Relation(0, 0, text)], id=text), title=text))
    assert browser.texts("h1, .chip, h2 bdi, .tag, .words, .caption text") == [text] * 7
    assert browser.run("return [document.images.length, performance.getEntriesByType('resource').length]") == [0, 0]


def test_filters_by_label_and_score(show):
    browser = show(relex.view([PREDICTED, Document("Nothing.")]))
    browser.click("input[value=Operation]")
    assert (browser.texts(".tag"), browser.texts(".caption text")) == (["Material", "Formula"], ["names"])
    browser.click("#entities button[value=all]")
    browser.enter("#score", 0.5)
    assert (browser.texts(".tag"), browser.texts(".caption text")) == (["Material", "Operation"], ["on"])
    browser.enter("#scope", "relations")
    assert browser.texts("h2 bdi, #count") == ["1 of 2 documents", "first"]
    browser.click("input[value=on]")
    assert browser.texts("main") == ["No document matches."]


def test_gold_marks_are_signs_and_follow_the_score(show):
    browser = show(relex.view(PREDICTED, GOLD))
    assert set(browser.texts(".tag")) == {"✓ Material", "✗ Formula", "✓ Operation", "○ Condition"}
    assert set(browser.texts(".caption text")) == {"✓ on", "✗ names", "○ at"}
    assert browser.texts(".missed.relation title") == ["at: “80 °C” → “dried” · missed · entity missed"]
    browser.click("input[value=correct]")
    assert set(browser.texts(".caption text")) == {"✗ names", "○ at"}
    browser.enter("#score", 0.7)
    assert set(browser.texts(".caption text")) == {"○ on", "○ at"}


def test_clicking_an_entity_fades_what_it_is_not_linked_to(show):
    browser = show(relex.view(PREDICTED))
    browser.click(".entity:nth-of-type(3)")
    assert browser.texts(".faded text") == ["Formula", "names"]


def test_a_thousand_documents_are_paged_and_all_searched(show):
    documents = [replace(PREDICTED, id=f"d{i}", text=f"{TEXT} Batch ({i}).") for i in range(1000)]
    browser = show(relex.view(documents))
    assert browser.texts("h2 bdi") == [f"d{i}" for i in range(20)]
    browser.click("#next")
    assert browser.texts("h2 bdi") == [f"d{i}" for i in range(20, 40)]
    browser.enter("#search", "batch (987)")
    assert browser.texts("h2 bdi, #count") == ["1 of 1,000 documents", "d987"]
    assert browser.texts(".hit")
    browser.enter("#search", "d512")
    assert browser.texts("h2 bdi") == ["d512"]


def test_a_long_document_is_drawn_in_steps_and_searched_whole(show):
    browser = show(relex.view("\n".join(f"line {i}." for i in range(250))))
    assert browser.texts("article > button") == ["Show more (150 lines left)"]
    browser.click("article > button")
    assert len(browser.texts(".words")) == 200
    browser.enter("#search", "249")
    assert browser.texts(".words") == ["line 249."]


@pytest.mark.parametrize(("documents", "shown"), [([], "No documents."), ([""], "Document 10 entities · 0 relations")])
def test_nothing_to_draw(show, documents, shown):
    assert show(relex.view(documents)).texts("main") == [shown]


def test_the_notebook_frame_draws(show):
    browser = show("<!doctype html><meta charset=utf-8>" + relex.view(PREDICTED)._repr_html_())
    browser.call("/frame", id=0)
    assert "".join(browser.texts(".words")) == TEXT
