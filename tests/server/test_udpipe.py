"""UDPipe's REST interface, with a stub pipeline."""

import pytest
from stub_pipeline import ALL_LAYERS, StubPipeline, client_of

TEXT = " Tôi thích  cà phê.\tIl parle\ndes chats.\n\nMưa.\n"
WORDS = [["Tôi", "thích", "cà phê", "."], ["Il", "parle", "de", "les", "chats", "."], ["Mưa", "."]]
GIVEN = (
    "# sent_id = mine\n# note = kept\n"
    "1\tAna\tLEMMA\tPROPN\tNp\tCase=Nom\t2\tnsubj\t_\tGloss=x\n"
    "2\tvine\tveni\tVERB\tVm\t_\t0\troot\t_\t_\n\n"
)
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def client():
    others = {"tags-only": StubPipeline(("xpos", "tree"), segments=False)}
    with client_of(StubPipeline(ALL_LAYERS), others, max_bytes=20_000) as client:
        yield client


def result(client, data, **parameters):
    reply = client.post("/process", data={"data": data, **parameters})
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]


def rows(conllu):
    return [line.split("\t") for line in conllu.splitlines() if line.split("\t")[0].isdecimal()]


def test_models_are_listed_with_their_stages(client):
    models = {"stub": ["tokenizer", "tagger", "parser"], "tags-only": ["tagger"]}
    for method in (client.get, client.post):
        assert method("/models").json() == {"models": models, "default_model": "stub"}


def test_every_way_to_send_parameters_gives_one_result(client):
    given = {"data": TEXT, "tokenizer": "", "tagger": "", "parser": ""}
    replies = [
        client.post("/process", data=given),
        client.get("/process", params=given),
        client.post("/process", files={name: (None, value) for name, value in given.items()}),
        client.post("/process?tokenizer&tagger&parser", files={"data": ("a.txt", TEXT.encode())}),
        # As from curl -d, which does not escape its text.
        client.post("/process", content=f"tokenizer&tagger&parser&data={TEXT}", headers=FORM),
    ]
    first, *others = (reply.json() for reply in replies)
    assert others == [first] * 4
    assert (first["model"], first["acknowledgements"]) == ("stub", [])
    assert first["result"].startswith("# newdoc\n# newpar\n# sent_id = 1\n# text = Tôi thích")
    assert [row[1] for row in rows(first["result"])] == [word for own in WORDS for word in own]
    assert (first["result"].count("# newpar"), "# sent_id = 3\n" in first["result"]) == (2, True)


@pytest.mark.parametrize(
    ("stages", "filled"),
    [
        ({}, []),
        ({"tagger": "none", "parser": "none"}, []),
        ({"tagger": ""}, [2, 3, 4, 5]),
        ({"parser": ""}, [6, 7]),
        ({"tagger": "", "parser": ""}, [2, 3, 4, 5, 6, 7]),
    ],
)
def test_a_stage_fills_its_own_columns_and_leaves_the_others(client, stages, filled):
    first = rows(result(client, "Ana vine", tokenizer="", **stages))[0]
    assert [at for at in range(2, 9) if first[at] != "_"] == filled
    found = result(client, GIVEN, **stages)
    expected = [first[at] if at in filled else cell for at, cell in enumerate(rows(GIVEN)[0])]
    assert (rows(found)[0], found.startswith(GIVEN[:30])) == (expected, True)
    # What was given beside a prediction must not be scored as one.
    assert ("# copied_from_input" in found) == (0 < len(filled) < 6)


def test_the_tokenizers_options(client):
    def misc(options):
        return [row[9] for row in rows(result(client, "a  b. c\nd", tokenizer=options))[:2]]

    assert misc("") == ["SpacesAfter=\\s\\s", "SpaceAfter=No"]
    assert misc("normalized_spaces;ranges") == ["TokenRange=0:1", "SpaceAfter=No|TokenRange=3:4"]
    for way in ({"tokenizer": "presegmented"}, {"input": "tokenizer=presegmented"}):
        assert result(client, "a. b\nc", output="horizontal", **way) == "a . b\nc\n"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("horizontal", "Tôi thích cà\xa0phê .\nIl parle de les chats .\nMưa .\n"),
        ("horizontal=paragraphs", "Tôi thích cà\xa0phê .\nIl parle de les chats .\n\nMưa .\n"),
        ("vertical", "".join("\n".join(own) + "\n\n" for own in WORDS)),
        ("plaintext", TEXT),
        ("plaintext=normalized_spaces", "Tôi thích cà phê.\nIl parle des chats.\n\nMưa.\n"),
    ],
)
def test_the_output_formats(client, output, expected):
    assert result(client, TEXT, tokenizer="", output=output) == expected
    assert result(client, result(client, TEXT, tokenizer=""), output=output) == expected


@pytest.mark.parametrize(
    ("name", "data"),
    [("horizontal", "a  cà\xa0phê\r\n\nb\n"), ("vertical", "a\tignored\ncà phê\n\n\nb")],
)
def test_words_can_be_given(client, name, data):
    found = result(client, data, input=name, tagger="", model="tags")
    assert [row[:5] for row in rows(found)] == [
        [number, word, "_", "_", "N"] for number, word in (("1", "a"), ("2", "cà phê"), ("1", "b"))
    ]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("tokenizer", 400, "'data' is missing"),
        ("data=a&model=x", 400, "choose one of stub, tags-only"),
        ("data=a&model=tags&tokenizer", 400, "has no tokenizer"),
        ("data=a&model=tags&parser&input=horizontal", 400, "has no parser"),
        ("data=a&input=xml", 400, "no input format 'xml'"),
        ("data=a&tokenizer&output=matxin", 400, "no output format 'matxin'"),
        ("data=1%09a", 400, "data:1: "),
        ("data=plain words&tagger", 400, "tokenizer"),
        ("data=%FF&tokenizer", 400, "UTF-8"),
        ("data=FAIL&tokenizer&tagger", 500, "ran out of memory"),
        ("tokenizer&data=" + "a" * 20_000, 413, "limit of 20,000 bytes"),
        ("tagger&input=horizontal&data=" + "a\n" * 9900, 413, "--max-cost"),
    ],
    ids=range(12),
)
def test_a_refusal_is_plain_text(body, status, cause):
    others = {"tags-only": StubPipeline(segments=False)}
    with client_of(StubPipeline(), others, max_bytes=20_000, max_cost=50_000) as client:
        reply = client.post("/process", content=body, headers=FORM)
    assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    assert reply.headers["content-type"].startswith("text/plain")


def test_the_limit_on_bytes_holds_for_a_query_and_a_broken_form_is_refused(client):
    assert client.get("/process", params={"tokenizer": "", "data": "a" * 20_000}).status_code == 413
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x", "application/json"):
        reply = client.post("/process", content="--x\r\n\r\na", headers={"Content-Type": kind})
        assert (reply.status_code, "form" in reply.text) == (400, True)
