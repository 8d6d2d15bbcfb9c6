"""Models that join from outside: a registered class, and a program."""

import json
import re
import subprocess
import sys
import tomllib
import zlib
from pathlib import Path

import numpy as np
import pytest
import yaml

from avsrbench import Clip, Hypothesis, load_recognizer
from avsrbench.errors import UserError
from avsrbench.recognizers import family_named, split_options
from avsrbench.recognizers.plugins import GROUP
from tests.recognizers.auto_avsr_standins import standin_clip

ROOT = Path(__file__).parents[2]
CLIPS = [standin_clip(seed, frames) for seed, frames in enumerate((3, 30, 1, 12))]
MODEL = """
from avsrbench import Hypothesis, Recognizer
class Model(Recognizer):
    modalities = ("ao",)
    def decode(self, clips):
        return [Hypothesis(str(len(clip.audio))) for clip in clips]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a one-module package out as pip would. Installing it again replaces it."""
    modules = set()

    def install(source, name="mine", target="my_plugin:Model", release="1.0"):
        module = target.partition(":")[0]
        modules.add(module)
        sys.modules.pop(module, None)
        (tmp_path / f"{module}.py").write_text(source)
        metadata = tmp_path / f"{module}.dist-info"
        metadata.mkdir(exist_ok=True)
        (metadata / "METADATA").write_text(f"Name: {module}\nVersion: {release}\n")
        (metadata / "entry_points.txt").write_text(f"[{GROUP}]\n{name} = {target}\n")
        monkeypatch.syspath_prepend(tmp_path)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield install
    for module in modules:
        sys.modules.pop(module, None)


def documented(name):
    """A model's settings, as docs/plugins.md gives them."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    return next(models[name] for block in blocks if name in (models := yaml.safe_load(block)["models"]))


def test_the_entry_point_example(install, tmp_path, monkeypatch):
    example = ROOT / "examples/entry_point"
    [entry] = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"][GROUP].items()
    install((example / "nearest_clip.py").read_text(), *entry)
    monkeypatch.chdir(tmp_path)
    np.savez("phrases.npz", **{"good morning": CLIPS[1].video, "thank you": CLIPS[3].video})
    slower_and_darker = [Clip(clip.video.repeat(2, axis=0) // 2) for clip in (CLIPS[3], CLIPS[1])]
    found = load_recognizer(**documented("nearest")).transcribe(slower_and_darker)
    assert [best.text for best in found] == ["thank you", "good morning"]
    with pytest.raises(UserError, match="Did you mean 'moments'"):
        load_recognizer("nearest_clip", checkpoint="phrases.npz", momets=4)


def test_a_class_needs_only_modalities_and_decode(install):
    install(MODEL)
    assert load_recognizer("mine").transcribe(CLIPS[:1]) == [Hypothesis("1920")]


def test_a_plugin_is_imported_only_when_named(install):
    install("import a_library_that_is_missing")
    assert family_named("av_hubert").version
    with pytest.raises(UserError, match="Did you mean 'mine'"):
        family_named("mien")
    with pytest.raises(UserError, match=r"'mine' \(my_plugin:Model\) could not be imported.*a_library_that_is_missing"):
        family_named("mine")


def test_a_new_version_or_release_changes_the_family(install):
    versions = []
    for source, release in ((MODEL, "1.0"), (MODEL + "    version = 2", "1.0"), (MODEL, "1.1"), (MODEL + "#", "1.0")):
        install(source, release=release)
        versions.append(family_named("mine").version)
    assert len(set(versions)) == 3
    assert versions[0] == versions[3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Model = 3", "must be a subclass"),
        (MODEL + "    def __init__(self, **options): bytearray(1 << 60)", "does not fit in memory"),
        (MODEL.replace("def decode", "def transcribe"), "defines `decode`"),
        (MODEL.replace('"ao"', '"audio"'), "must list its `modalities`"),
    ],
)
def test_a_faulty_class_is_explained(install, source, message):
    install(source)
    with pytest.raises(UserError, match=message):
        load_recognizer("mine")


def test_two_plugins_of_one_name_are_refused(install):
    install(MODEL)
    install(MODEL, target="other_plugin:Model")
    with pytest.raises(UserError, match="Several packages register"):
        family_named("mine")


@pytest.fixture
def program(tmp_path):
    """A model whose program runs `body`, with the manifest in `clips` and a function `say` to answer with."""

    def load(body, modality="av", extra=(), **options):
        path = tmp_path / "my program.py"
        path.write_text(
            "import json, sys\n"
            "clips = [json.loads(line) for line in open(sys.argv[1])]\n"
            "def write(line): print(line, file=open(sys.argv[2], 'a', encoding='utf-8'), flush=True)\n"
            "def say(id, text='', **more): write(json.dumps(dict(id=id, text=text, **more), ensure_ascii=False))\n"
            f"{body}\n"
        )
        command = [sys.executable, "{program}", "{manifest}", "{hypotheses}", *extra]
        return load_recognizer("command", modality, command=command, program=path, **options)

    return load


def test_the_command_example(tmp_path, monkeypatch):
    (tmp_path / "pocketsphinx.py").write_text(
        "class Decoder:\n"
        "    def __init__(self, samprate): self.reinit_feat = self.start_utt = self.end_utt = lambda: None\n"
        "    def process_raw(self, samples, full_utt): self.hypstr = str(len(samples) // 2)\n"
        "    def hyp(self): return None if self.hypstr == '640' else self\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(ROOT)
    options = documented("sphinx")
    [modality], options["command"][0] = options.pop("modalities"), sys.executable
    found = load_recognizer(modality=modality, **options).transcribe(CLIPS)
    assert [best.text for best in found] == ["1920", "19200", "", "7680"]


def test_the_program_gets_the_clips_unchanged_and_may_answer_in_any_order(program):
    model = program(
        "import numpy, wave, zlib\n"
        "for clip in reversed(clips):\n"
        "    streams = numpy.load(clip['video']).tobytes(), wave.open(clip['audio']).readframes(10**6)\n"
        "    say(clip['id'], 'caf\\xe9\\u2028', tokens=list(map(zlib.crc32, streams)), score=-clip['seconds'])"
    )
    assert model.transcribe(CLIPS) == [
        Hypothesis("caf\xe9\u2028", [zlib.crc32(clip.video), zlib.crc32(clip.audio)], -clip.seconds) for clip in CLIPS
    ]


def test_the_program_starts_once_for_many_clips(program, capfd):
    body = "print('started')\nfor clip in clips: say(clip['id'], ' '.join(sorted(clip)))"
    found = program(body, "ao").transcribe([Clip(audio=np.zeros(16_000 * 60, np.int16)), *CLIPS * 100])
    assert {best.text for best in found} == {"audio id seconds"}
    assert tuple(capfd.readouterr()) == ("", "started\n")
    program(body, batch_frames=30).transcribe(CLIPS)
    assert capfd.readouterr().err == "started\n" * 2


def test_arguments_reach_the_program_as_they_are(program):
    extra = ["--modality={modality}", "{device}", 5, "$HOME; *", '{"json": 1}']
    [best] = program("say(clips[0]['id'], json.dumps(sys.argv[3:]))", extra=extra).transcribe(CLIPS[:1])
    assert json.loads(best.text) == ["--modality=av", "auto", "5", "$HOME; *", '{"json": 1}']


def test_the_programs_memory_counts():
    """In a new process, since this one may have held more than the program will."""
    hungry = (
        """import sys; held = b'x' * 200_000_000; open(sys.argv[2], 'w').write('{"id": "clip000000", "text": ""}')"""
    )
    measuring = (
        "import avsrbench, numpy, sys\n"
        "model = avsrbench.load_recognizer('command', 'ao', command=sys.argv[1:])\n"
        "model.transcribe([avsrbench.Clip(audio=numpy.zeros(9, 'int16'))])\n"
        "print(model.peak_memory())"
    )
    command = [sys.executable, "-c", hungry, "{manifest}", "{hypotheses}"]
    assert 200e6 < int(subprocess.check_output([sys.executable, "-c", measuring, *command])) < 300e6


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("say('clip000000')", "no hypothesis .* for: clip000001"),
        ("for name in 0, 1, 1: say(f'clip00000{name}')", "more than one hypothesis for: clip000001"),
        ("for name in 0, 1, 7: say(f'clip00000{name}')", "not in the manifest: clip000007"),
        ("pass", "wrote no file"),
        ("write('clip000000 hello')", "line 1 of its hypotheses is not JSON"),
        ("say('clip000000', None)", r"line 1 of its hypotheses\.text: None is not of type 'string'"),
        ("raise ValueError('no such layer')", "(?s)exited with status 1.*no such layer"),
        ("import signal; signal.raise_signal(signal.SIGTERM)", "ended by signal 15"),
    ],
)
def test_a_faulty_program_is_explained(program, body, message):
    with pytest.raises(UserError, match=message):
        program(body).transcribe(CLIPS[:2])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (None, "name a `command`"),
        ("python run.py {manifest} {hypotheses}", "is not of type 'array'"),
        (["run", "{manifest}"], r"needs an argument with \{hypotheses\}"),
        (["run", "{manifest}", "{hypotheses}", "{checkpoint}"], "must name a `checkpoint`"),
        (["./no-such-program", "{manifest}", "{hypotheses}"], "no-such-program could not be started"),
    ],
)
def test_a_faulty_command_is_explained(command, message):
    with pytest.raises(UserError, match=message):
        load_recognizer("command", "vo", command=command).transcribe(CLIPS)


def test_the_program_is_one_of_the_files_that_the_workflow_hashes():
    files, _ = split_options(family_named("command"), {"command": ["{program}"], "program": "run.py"}, "model")
    assert files == {"program": "run.py"}
