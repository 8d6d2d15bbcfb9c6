"""The demo's words, their sounds, and the shape of the mouth for each sound."""

# ruff: noqa: RUF001  (phonetic symbols resemble letters)

from avsrbench.demo.faces import Mouth

_ENTRIES = """
bin bˈɪn  lay lˈeɪ  place plˈeɪs  set sˈɛt  blue blˈuː  green ɡɹˈiːn  red ɹˈɛd  white wˈaɪt
at ˈæt  by bˈaɪ  in ˈɪn  with wˈɪð  again ɐɡˈɛn  now nˈaʊ  please plˈiːz  soon sˈuːn
zero zˈiəɹoʊ  one wˈʌn  two tˈuː  three θɹˈiː  four fˈoːɹ  five fˈaɪv  six sˈɪks  seven sˈɛvən  eight ˈeɪt  nine nˈaɪn
a ˈeɪ  b bˈiː  c sˈiː  d dˈiː  e ˈiː  f ˈɛf  g dʒˈiː  h ˈeɪtʃ  i ˈaɪ  j dʒˈeɪ  k kˈeɪ  l ˈɛl  m ˈɛm
n ˈɛn  o ˈoʊ  p pˈiː  q kjˈuː  r ˈɑːɹ  s ˈɛs  t tˈiː  u jˈuː  v vˈiː  x ˈɛks  y wˈaɪ  z zˈiː
um ˈʌm  yeah jˈɛə  okay oʊkˈeɪ  maybe mˈeɪbiː  million mˈɪliən  billion bˈɪliən  water wˈɑːtəɹ  judge dʒˈʌdʒ
""".split()  # noqa: SIM905

PRONUNCIATIONS = dict(zip(_ENTRIES[::2], _ENTRIES[1::2], strict=True))

REST = Mouth()

# Sounds that look alike on the lips share a shape.
_VOWELS = {
    "aæɑ": Mouth(1.0, 0.2, 0.2, 0.2),
    "ʌɐə": Mouth(0.6, 0.0, 0.25, 0.1),
    "eɛ": Mouth(0.65, 0.6, 0.35, 0.2),
    "iɪ": Mouth(0.35, 1.0, 0.6),
    "o": Mouth(0.7, -0.7, 0.1),
    "uʊ": Mouth(0.35, -1.0, 0.0),
}
_CONSONANTS = {
    "pbm": Mouth(0.0, -0.2),
    "fv": Mouth(0.15, 0.2, 1.0),
    "θð": Mouth(0.35, 0.1, 0.3, 0.7),
    "tdn": Mouth(0.3, 0.3, 0.5, 0.2),
    "l": Mouth(0.55, 0.1, 0.25, 0.6),
    "sz": Mouth(0.22, 0.7, 1.0),
    "ʃʒ": Mouth(0.4, -0.5, 0.9),
    "kɡj": Mouth(0.45, 0.3, 0.2),
    "ɹ": Mouth(0.3, -0.5, 0.4),
    "w": Mouth(0.12, -1.0, 0.0),
}
_SHAPES = {
    sound: (mouth, length)
    for group, length in ((_VOWELS, 1.6), (_CONSONANTS, 1.0))
    for sounds, mouth in group.items()
    for sound in sounds
}


def mouth_shapes(word: str) -> list[tuple[Mouth, float]]:
    """The shape for each sound of the word, and how long it lasts in relation to the others."""
    return [_SHAPES[sound] for sound in PRONUNCIATIONS[word] if sound not in "ˈː"]
