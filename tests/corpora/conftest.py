import pytest


@pytest.fixture
def tree(tmp_path):
    """Makes files under a root: empty ones from names, and text files from a mapping."""
    root = tmp_path / "corpus"

    def make(*entries):
        for entry in entries:
            for name, content in ({entry: ""} if isinstance(entry, str) else entry).items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return make


@pytest.fixture
def listed():
    """Reads a corpus into a mapping by id."""
    from avsrbench.corpora import Corpus

    return lambda kind, root, **settings: {item.id: item for item in Corpus(kind, root, settings).utterances()}
