"""Local Whisper on waves of up to 30 s: what they say, and when each word is said."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ressenti.audio.decoding import RATE, Wave
from ressenti.base.errors import InputError
from ressenti.models.devices import choose_device, exact_inference
from ressenti.models.foreign import refuse_wrapped
from ressenti.models.locating import locate
from ressenti.models.transformers_folder import require_plain_weights
from ressenti.text.alignment import spelled, timed_words
from ressenti.text.whisper_decoder import Decoder
from ressenti.text.words import Transcript, split_words

LONGEST = 30
GPU_BATCH = 16
TOKENS_PER_SECOND = 15
"""More than anyone says. A transcript that reaches it is going round in a loop."""
LOOP = 4
"""On a second try, no run of this many tokens may come twice."""
NO_SPEECH = 0.6
DOUBT = -1.0
"""Whisper's rule: nothing was said if silence is over `NO_SPEECH` likely, and the mean log-probability under this."""
ANY_LANGUAGE = (None, "", "auto", "mul", "und", "zxx")
_REMEDY = "Give a transformers folder, or a hub name such as openai/whisper-small."


def _repeating_tokens(written: list[int]) -> list[int]:
    """Return the tokens that, written next, would complete a run of `LOOP` tokens for the second time."""
    runs = zip(*(written[shift:] for shift in range(LOOP)), strict=False)
    return [run[-1] for run in runs if list(run[:-1]) == written[1 - LOOP :]]


class Whisper:
    """Opening one reads its settings alone. The network is built on first use, which a full cache never asks for."""

    def __init__(self, model: str | Path, device: str | None = None) -> None:
        location = locate(model, _REMEDY)
        if location.variant:
            raise InputError(f"{model} cannot transcribe, as its encoder is altered. Remove {location.variant}.")
        self.name = location.name
        self.device = choose_device(device)
        self.folder = location.path
        self.source = location.source
        self.revision = location.revision
        try:
            self._settings = json.loads((self.folder / "generation_config.json").read_bytes())
            self._plain = self._settings["no_timestamps_token_id"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{model} is not a Whisper model: it has no generation_config.json with Whisper's settings. {_REMEDY}"
            ) from None
        require_plain_weights(self.folder, str(model))
        location.download()
        known = self._settings.get("lang_to_id") if self._settings.get("is_multilingual", True) else None
        self._language_tokens: dict[str, int] = {name.strip("<|>"): token for name, token in (known or {}).items()}
        self.languages = sorted(self._language_tokens) or ["en"]
        self.batch = 1 if self.device == "cpu" else GPU_BATCH

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256()
        for path in sorted(
            path for suffix in ("json", "safetensors", "bin") for path in self.folder.glob(f"*.{suffix}")
        ):
            with path.open("rb") as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
        return content.hexdigest()

    def language(self, language: str | None) -> str | None:
        """Whisper's code for "fr", "FR" or "fr-CA". None leaves it to find the language of each wave."""
        if (code := language and language.strip().lower().replace("_", "-").partition("-")[0]) in ANY_LANGUAGE:
            return None
        if code not in self.languages:
            raise InputError(f"{self.name} has no language '{language}'. Give one of: {', '.join(self.languages)}.")
        return code

    @cached_property
    def _parts(self) -> tuple[Any, Any, Any]:
        import transformers

        transformers.logging.disable_progress_bar()
        try:
            model, report = transformers.WhisperForConditionalGeneration.from_pretrained(
                self.folder, dtype=torch.float32, output_loading_info=True
            )
            # A download leaves out merges.txt, which a tokenizer saved the old way needs.
            whole = self.source is None or (self.folder / "tokenizer.json").exists()
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.folder if whole else self.source, revision=self.revision, trust_remote_code=False
            )
        except Exception as error:  # each file format has its own errors
            raise InputError(f"{self.name} cannot be loaded ({error}). Save or download it again.") from error
        refuse_wrapped(report["unexpected_keys"], self.name)
        if report["missing_keys"] or len(tokenizer) <= self._plain:
            raise InputError(f"{self.name} lacks its tokenizer or some of its weights. Save it again, whole.")
        return model.eval().to(self.device), tokenizer, transformers.WhisperFeatureExtractor(model.config.num_mel_bins)

    def _encode(self, waves: Sequence[Wave], language: str | None) -> tuple[Decoder, Tensor, Tensor]:
        """A decoder for these waves, their prompts (waves x 2 or 4), and the probability that each is not speech."""
        model, _, spectrogram = self._parts
        features = spectrogram(list(waves), sampling_rate=RATE, return_tensors="pt", device=self.device).input_features
        decoder = Decoder(model, model.model.encoder(features.to(self.device)).last_hidden_state)
        start = torch.full((len(waves),), self._settings["decoder_start_token_id"], device=self.device)
        logits = decoder.start(start[:, None])
        prompt = [start]
        if tokens := self._language_tokens:
            allowed = start.new_tensor([tokens[language]] if language else list(tokens.values()))
            task = torch.full_like(start, self._settings["task_to_id"]["transcribe"])
            prompt += [allowed[logits[:, allowed].argmax(dim=1)], task]
        prompts = torch.stack([*prompt, torch.full_like(start, self._plain)], dim=1)
        return decoder, prompts, logits.softmax(dim=1)[:, self._plain - 1]

    def _greedy(
        self, decoder: Decoder, prompts: Tensor, budgets: Sequence[int], guarded: bool
    ) -> list[tuple[list[int], float]]:
        """Each wave's tokens and their mean log-probability. One whose budget is 0 gets none."""
        end = self._settings["eos_token_id"]
        written = [list[int]() for _ in budgets]
        sums = [0.0] * len(budgets)
        logits = decoder.start(prompts)
        going = [row for row, budget in enumerate(budgets) if budget]
        logits[:, self._settings.get("begin_suppress_tokens") or []] = -torch.inf
        while going:
            logits[:, self._settings.get("suppress_tokens") or []] = -torch.inf
            logits[:, end + 1 :] = -torch.inf  # the special tokens and the timestamps
            if guarded:
                for row in going:
                    logits[row, _repeating_tokens(written[row])] = -torch.inf
            best = logits.log_softmax(dim=1).max(dim=1)
            tokens = best.indices.tolist()
            chances = best.values.tolist()
            for row in going:
                sums[row] += chances[row]
                if tokens[row] != end:
                    written[row].append(tokens[row])
            if going := [row for row in going if tokens[row] != end and len(written[row]) < budgets[row]]:
                logits = decoder.step(best.indices)
        return [(tokens, total / (len(tokens) + 1)) for tokens, total in zip(written, sums, strict=True)]

    def _write(self, decoder: Decoder, prompts: Tensor, silences: Tensor, waves: Sequence[Wave]) -> list[str]:
        model, tokenizer, _ = self._parts
        room = model.config.max_target_positions - prompts.shape[1]
        budgets = [min(room, TOKENS_PER_SECOND * (len(wave) // RATE + 2)) if wave.any() else 0 for wave in waves]
        found = self._greedy(decoder, prompts, budgets, guarded=False)
        looping = [budget if len(tokens) == budget else 0 for (tokens, _), budget in zip(found, budgets, strict=True)]
        if any(looping):
            again = self._greedy(decoder, prompts, looping, guarded=True)
            found = [new if loops else old for old, new, loops in zip(found, again, looping, strict=True)]
        return [
            ""
            if silence > NO_SPEECH and chance < DOUBT
            else " ".join(tokenizer.decode(tokens, clean_up_tokenization_spaces=False).split())
            for (tokens, chance), silence in zip(found, silences.tolist(), strict=True)
        ]

    def write(self, waves: Sequence[Wave], language: str | None = None) -> list[str]:
        """What each wave says, without times."""
        with exact_inference():
            return self._write(*self._encode(waves, self.language(language)), waves)

    def read(
        self, waves: Sequence[Wave], language: str | None = None, texts: Sequence[str] | None = None
    ) -> list[Transcript]:
        """What each wave says, or else the words of `texts`, with their times."""
        model, tokenizer, _ = self._parts
        layers = model.config.decoder_layers
        heads = model.config.decoder_attention_heads
        upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
        with exact_inference():
            decoder, prompts, silences = self._encode(waves, self.language(language))
            texts = self._write(decoder, prompts, silences, waves) if texts is None else texts
            room = model.config.max_target_positions - prompts.shape[1]
            spellings = [spelled(split_words(text), tokenizer) for text in texts]
            rows = [torch.tensor([token for one in words for token in one.tokens][:room]).long() for words in spellings]
            padded = torch.nn.utils.rnn.pad_sequence(rows, True, self._settings["eos_token_id"]).to(self.device)
            scores = decoder.attention(
                torch.cat([prompts, padded], 1), self._settings.get("alignment_heads", upper_half)
            )
        # The position that writes a token looks at it, and the last one looks at what follows the speech.
        first = prompts.shape[1] - 1
        return [
            Transcript(text, timed_words(words, seen[:, first : first + len(row) + 1], wave))
            for text, words, seen, row, wave in zip(texts, spellings, scores, rows, waves, strict=True)
        ]
