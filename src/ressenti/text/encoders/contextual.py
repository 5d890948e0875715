"""A transformers text model's last layer."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ressenti.base.errors import InputError
from ressenti.base.files import digest
from ressenti.models.devices import exact_inference
from ressenti.models.foreign import refuse_wrapped
from ressenti.models.hub import Snapshot, download_settings
from ressenti.models.names import HubName, is_public_name
from ressenti.models.transformers_folder import require_plain_weights
from ressenti.text.encoders.interface import TextInfo, Vectors

LONGEST = 512
"""Tokens read at a time, or fewer where the model has fewer positions."""
_SAMPLE = "Well, I'm FURIOUS: déçu à 100 %… «Straße», ﬁn 1,250.5 — 你好!"
"""Its tokens stand for a tokenizer's settings, whose files differ between versions of transformers. Never change it."""
_ARCHITECTURE = ("model_type", "num_attention_heads", "hidden_act", "layer_norm_eps")
"""The keys of a configuration that change a model's vectors while its weights still load."""
_REMEDY = (
    "Give a hub name such as FacebookAI/roberta-base, a transformers folder with its tokenizer, or a word2vec file."
)


def _snapshot(name: str | Path) -> Snapshot | None:
    """The hub's model that `name` stands for, or None for a folder. Some text models have no owner in their name."""
    if isinstance(name, Path):
        return None
    repository, _, revision = name.partition("@")
    if not is_public_name(repository):
        raise InputError(f"there is no text model at {name}. {_REMEDY}")
    return download_settings(HubName(repository, None, revision or None))


def _load(name: str | Path, snapshot: Snapshot | None) -> tuple[Any, Any]:
    require_plain_weights(snapshot.folder if snapshot else Path(name), str(name))
    place = snapshot.name.repository if snapshot else name
    options: dict[str, Any] = {"revision": snapshot.commit if snapshot else None, "trust_remote_code": False}
    import transformers

    logs = transformers.utils.logging
    verbosity = logs.get_verbosity()
    bars = logs.is_progress_bar_enabled()
    try:
        # It would warn that the language-model head goes unused. What matters, a missing tensor, is checked below.
        logs.set_verbosity_error()
        logs.disable_progress_bar()
        config = transformers.AutoConfig.from_pretrained(place, **options)
        if transformers.MODEL_MAPPING[type(config)].main_input_name != "input_ids" or config.is_encoder_decoder:
            raise ValueError(f"a '{config.model_type}' model is not a text encoder")
        model, found = transformers.AutoModel.from_pretrained(
            place, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, **options)
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{name} cannot be loaded as a text model ({cause}). {_REMEDY}") from error
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        refuse_wrapped(found["unexpected_keys"], str(name))
        raise InputError(f"{name} lacks {len(missing)} of its tensors, such as {missing[0]}. Save it again, whole.")
    # Without a tokenizer's files, transformers makes one that knows no word.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
        raise InputError(f"{name} has no tokenizer.json that holds its vocabulary. Save its tokenizer there.")
    return model.eval(), tokenizer


class ContextualEncoder:
    def __init__(self, name: str | Path, device: str) -> None:
        snapshot = _snapshot(name)
        model, self._tokenizer = _load(name, snapshot)
        content = hashlib.sha256(digest(self._tokenizer.get_vocab()).encode())
        for key, tensor in sorted(model.named_parameters()):
            if not key.startswith("pooler."):  # it is unused, and often drawn at random
                content.update(key.encode())
                content.update(tensor.detach().contiguous().numpy().data)
        called = name if isinstance(name, str) else name.resolve().name
        source, revision = (snapshot.name.repository, snapshot.commit) if snapshot else (None, None)
        architecture = [getattr(model.config, key, None) for key in _ARCHITECTURE]
        settings = digest([architecture, self._tokenizer(_SAMPLE, verbose=False)["input_ids"]])
        self.info = TextInfo(called, content.hexdigest(), model.config.hidden_size, source, revision, settings)
        # RoBERTa's family counts two positions that no token can take.
        self._room = min(LONGEST, getattr(model.config, "max_position_embeddings", LONGEST) - 2)
        self._model = model.to(device)
        self._device = device

    def _run(self, ids: Sequence[int]) -> Vectors:
        with exact_inference():
            output = self._model(input_ids=torch.tensor([ids], device=self._device))
        return np.asarray(output.last_hidden_state[0].cpu().numpy())

    def _read(self, text: str) -> tuple[Vectors, list[tuple[int, int]]]:
        """Each token's vector and its span of characters, which is empty for the marks that open and close a text."""
        encoded = self._tokenizer(text, return_offsets_mapping=True, truncation=False, verbose=False)
        ids = encoded["input_ids"]
        spans = encoded["offset_mapping"]
        if not ids:
            return np.zeros((1, self.info.width), np.float32), [(0, 0)]
        if len(ids) <= self._room:
            return self._run(ids), spans
        own = [place for place, part in enumerate(encoded.sequence_ids()) if part is not None]
        begin, end = own[0], own[-1] + 1
        size = self._room - (len(ids) - len(own))
        # Each window gives its middle half, so that every token has context on both sides.
        margin = size // 4
        pieces = []
        for first in range(begin, end, size - 2 * margin):
            stop = min(end, first + size - 2 * margin)
            left = max(begin, first - margin)
            window = self._run([*ids[:begin], *ids[left : min(end, stop + margin)], *ids[end:]])
            shift = begin - left
            pieces.append(window[first + shift if first > begin else 0 : stop + shift if stop < end else None])
        return np.concatenate(pieces), spans

    def tokens(self, text: str) -> Vectors:
        return self._read(" ".join(text.split()))[0]

    def words(self, words: Sequence[str]) -> Vectors:
        clean = [" ".join(word.split()) for word in words]
        vectors, spans = self._read(" ".join(clean))
        ends = np.cumsum([len(word) + 1 for word in clean]) - 1
        sums = np.zeros((len(clean), self.info.width), np.float32)
        counts = np.zeros((len(clean), 1), np.float32)
        for vector, (start, end) in zip(vectors, spans, strict=True):
            # By its end, because some tokenizers count the space before a word as part of it.
            if end > start and (word := int(np.searchsorted(ends, end))) < len(clean):
                sums[word] += vector
                counts[word] += 1
        sums /= np.maximum(counts, 1)
        return sums
