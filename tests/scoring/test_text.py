import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.scoring.counts import count_errors
from avsrbench.scoring.text import normalise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World!", "hello world"),
        ("It\u2019s the dogs' 'bone'", "it's the dogs bone"),
        ("well-known\u2014or not", "well known or not"),
        ("Hmm... uh, um", "hmm uh um"),
        ("wait...what", "wait what"),
        ("yes,we left.then the U.S.A.", "yes we left then the usa"),
        ("in 1984, 1,000 of them", "in 1984 1000 of them"),
        ("cafe\u0301\u00a0CAFÉ", "café café"),
        ("\ufeff?!", ""),
    ],
)
def test_rules(text, expected):
    assert normalise(text) == expected


def test_on_grid_digits_are_words_and_homophones_stay_errors():
    assert normalise("Bin blue at B1, now. Be 70", spell_digits=True) == "bin blue at b one now be seven zero"


@given(st.text(), st.booleans())
def test_normalising_twice_changes_nothing(text, spell_digits):
    once = normalise(text, spell_digits)
    assert normalise(once, spell_digits) == once == " ".join(once.split())


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for index, word in enumerate(one, 1):
        above, row = row, [index]
        for column, candidate in enumerate(other, 1):
            row.append(min(above[column] + 1, row[-1] + 1, above[column - 1] + (word != candidate)))
    return row[-1]


SENTENCES = st.lists(st.sampled_from(["a", "b", "hmm", "it's"]), max_size=6).map(" ".join)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=5))
def test_counts_are_the_edit_distance(pairs):
    counts = count_errors(*zip(*pairs, strict=True))
    for number, (reference, hypothesis) in enumerate(pairs):
        substituted, deleted, inserted = (counts[kind][number] for kind in ("substitutions", "deletions", "insertions"))
        assert substituted + deleted + inserted == edit_distance(reference.split(), hypothesis.split())
        assert counts["words"][number] - deleted + inserted == len(hypothesis.split())
        assert counts["character_errors"][number] == edit_distance(reference, hypothesis)
