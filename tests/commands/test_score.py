import json

import pytest

from avsrbench.cli import main


@pytest.fixture
def score(tmp_path, capsys):
    def run(hypotheses, references=None, *options, name="hyp.txt"):
        (tmp_path / name).write_bytes(hypotheses.encode() if isinstance(hypotheses, str) else hypotheses)
        if references is not None:
            (tmp_path / "ref.txt").write_bytes(references.encode())
            options = (*options, "--ref", str(tmp_path / "ref.txt"))
        main(["score", str(tmp_path / name), "--json", *options])
        result = json.loads(capsys.readouterr().out)
        return result["errors"], result["words"]

    return run


@pytest.mark.parametrize(
    ("files", "errors", "words", "wer", "interval"),
    [
        (["av_hubert_lrs2_vo/hypo-244018.json"], 2531, 6660, "38.00", (36.0, 40.0)),
        (["av_hubert_lrs3_vo/hypo-244018.json"], 2835, 9890, "28.67", (26.4, 31.2)),
        (["av_hubert_lrs3_av/hypo-244018.json"], 146, 9890, "1.48", (1.2, 1.8)),
        (["auto_avsr_lrs2_vo/vsr.txt", "--ref", "auto_avsr_lrs2_vo/ref.txt"], 1036, 6660, "15.56", None),
    ],
)
def test_known_answers(shared, monkeypatch, capsys, files, errors, words, wer, interval):
    monkeypatch.chdir(shared / "data/decodes")
    main(["score", *files, "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["errors"], result["words"], f"{result['wer']:.2f}") == (errors, words, wer)
    assert interval is None or (result["ci_low"], result["ci_high"]) == pytest.approx(interval, abs=0.3)
    main(["score", *files])
    assert wer in capsys.readouterr().out


def test_a_blank_line_is_an_empty_hypothesis(score):
    assert score("\nWE LEFT\n\n", "one two three\nwe left\nhmm\n") == (4, 6)


def test_an_empty_reference_adds_insertions(score):
    assert score("yes\nwe left early\n", "...\nwe left early\n") == (1, 3)


def test_files_from_windows_score_like_clean_ones(score):
    assert score("\ufeffIt\u2019s late\r\nwe go\r\n\r\n\r\n", "\ufeffit's late\r\nwe went") == (1, 4)
    assert score("\ufeffv/2\twe go\r\n\r\nv/1 It\u2019s late\r\n", "v/1 it's late\n\nv/2 we went\n") == (1, 4)


def test_ids_may_come_in_any_order_and_without_text(score):
    assert score("utt2\nutt1 a b\n", "utt1 a c\nutt2 d e f\n") == (4, 5)


def test_plain_numbers_and_reordered_names_are_ids(score):
    assert score("1 a b\n2 c\n", "1 a x\n2 c\n") == score("ann a b\nbob c\n", "bob c\nann a x\n") == (1, 3)


def test_ids_with_dashes_and_sclites_form(score):
    assert score("ann-a a b\nann-b c\n", "ann-a a x\nann-b c\n") == (1, 3)
    assert score("c (s1-002)\na b (s1-001)\n", "a x (s1-001)\nc (s1-002)\n") == (1, 3)


def test_the_layout_can_be_stated(score):
    assert score("ann a b\nbob c\n", "ann a x\nbob c\n", "--layout", "ids") == (1, 3)
    assert score("r2 a\n", "r2 b\n", "--layout", "lines") == (1, 2)


def test_digits_are_spelled_only_on_request(score):
    assert [score("at B7\n", "at b seven\n", *options)[0] for options in ((), ("--spell-digits",))] == [2, 0]


def test_av_hubert_json(score):
    lists = {"utt_id": ["v/1", "v/2"], "ref": ["a b", "c"], "hypo": ["a", "c d e"]}
    assert score(json.dumps(lists), name="hypo-1.json") == (3, 3)


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("a\nb\n", "a\nb\nc\n", "has 2 lines, but .* has 3"),
        ("u1 a\n", "u1 a\nu2 b\n", r"1 missing \(u2\)"),
        ("u1 a\nu3 c\n", "u1 a\n", r"1 unknown \(u3\)"),
        ("u1 a\nu1 b\n", "u1 a\n", "repeats ids: u1"),
        ("u1 a\nu2 b\nu3 c\nu4 d\n", "a\nb\nc\nd\n", "start with ids"),
        ("1\ta\n2\tb\n", "a\nb\n", "start with ids"),
        ("a b\n", None, "holds no references"),
        ("", "", "holds no hypotheses"),
        ("a\n", "?\n", "hold no word"),
        ("é\n".encode("utf-16"), "a\n", "not UTF-8"),
        pytest.param("a " * 60_000, "a\n", "the limit is 100,000 characters", id="too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mismatch_is_named(score, hypotheses, references, message):
    with pytest.raises(SystemExit, match=message):
        score(hypotheses, references)


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"utt_id": ["a"], "ref": ["x"], "hypo": []}', '{"utt_id": [1], "hypo": [2]}']
)
def test_other_json_is_refused(score, text):
    with pytest.raises(SystemExit, match=r"hypo\.json"):
        score(text, name="hypo.json")
