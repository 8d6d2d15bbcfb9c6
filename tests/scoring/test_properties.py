"""The text rules and the readers of hypotheses, on sentences that are drawn at random."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from avsrbench.scoring.files import read_transcripts
from avsrbench.scoring.text import normalise

WORDS = st.lists(st.sampled_from(["we", "it's", "hmm", "café", "b7", "1984", "привет", "naïve"]), max_size=6)
BETWEEN = [" ", "  ", "\t", "\u00a0", "\r\n", ", ", ". ", "... ", "\u2026", " - ", "\u2014", "/", "? ", '" "', ") ("]


@given(WORDS, st.data())
def test_typography_changes_no_word(words, data):
    text = data.draw(st.sampled_from(["", "\ufeff", "\u201c", "'", "¿"]))
    for word in words:
        word = data.draw(st.sampled_from([str.lower, str.upper, str.title]))(word)
        text += word.replace("'", data.draw(st.sampled_from("'\u2019`"))) + data.draw(st.sampled_from(BETWEEN))
    assert normalise(unicodedata.normalize(data.draw(st.sampled_from(["NFC", "NFD"])), text)).split() == words


@given(st.text(), st.text(), st.booleans())
def test_a_text_is_normalised_as_its_parts_are(first, second, spell_digits):
    parts = f"{normalise(first, spell_digits)} {normalise(second, spell_digits)}"
    assert normalise(f"{first} {second}", spell_digits).split() == parts.split()


@given(st.text(st.characters(max_codepoint=0x2FF)))
def test_only_letters_digits_and_inner_apostrophes_are_left(text):
    for word in normalise(text, spell_digits=True).split():
        assert word == word.lower().strip("'") and not set(word) & set("0123456789")
        assert all(unicodedata.category(character)[0] in "LMN" for character in word.replace("'", ""))


@given(
    pairs=st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5),
    form=st.sampled_from(["{id} {text}", "{id}\t{text}", "{text} ({id})"]),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_hypotheses_meet_their_references_in_any_order(tmp_path_factory, pairs, form, end):
    paths = [tmp_path_factory.getbasetemp() / name for name in ("hyp.txt", "ref.txt")]
    sides = [{f"s1/{number}": pair[side] for number, pair in enumerate(pairs)} for side in (0, 1)]
    for path, side, step in zip(paths, sides, (1, -1), strict=True):
        lines = [form.format(id=id, text=" ".join(words)) + end for id, words in side.items()]
        path.write_text("".join(lines[::step]), "utf-8-sig", newline="")
    found = read_transcripts(*paths)
    assert [{id: text.split() for id, text in side.items()} for side in (found.hypotheses, found.references)] == sides
