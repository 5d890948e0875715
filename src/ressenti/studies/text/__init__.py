"""Frozen text encoders: a transformers model such as RoBERTa or CamemBERT, or a word2vec file."""

from pathlib import Path

from ressenti.encoders.device import choose_device
from ressenti.studies.text.contextual import ContextualEncoder
from ressenti.studies.text.interface import TextEncoder, TextInfo, Vectors
from ressenti.studies.text.word2vec import Word2Vec

__all__ = ["TextEncoder", "TextInfo", "Vectors", "load_text_encoder"]


def load_text_encoder(name: str | Path, device: str | None = None) -> TextEncoder:
    """`name` is a hub name, a transformers folder or a word2vec file."""
    path = Path(name).expanduser()
    if path.is_file():
        return Word2Vec(path)
    return ContextualEncoder(path if path.is_dir() else str(name), choose_device(device))
