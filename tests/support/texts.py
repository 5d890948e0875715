"""Tiny text encoders for tests."""

import numpy as np
import torch


def save_text_model(folder, words, seed=0, positions=34, width=16, layers=1):
    """A random RoBERTa that knows these words, and spells any other by letters. It reads `positions` - 2 tokens."""
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *words, *letters, *(f"##{one}" for one in letters)])
    tokenizer = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(pieces)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    marks = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **marks).save_pretrained(folder)
    torch.manual_seed(seed)
    config = transformers.RobertaConfig(
        vocab_size=len(pieces),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=positions,
    )
    transformers.RobertaForMaskedLM(config).save_pretrained(folder)
    return folder


def save_word2vec(path, vectors):
    """`vectors` maps each word to its numbers. The format is the original tool's, binary if `path` ends in .bin."""
    lines = [f"{len(vectors)} {len(next(iter(vectors.values())))}".encode()]
    for word, vector in vectors.items():
        numbers = np.array(vector, "<f4").tobytes() if path.suffix == ".bin" else " ".join(map(str, vector)).encode()
        lines.append(f"{word} ".encode() + numbers)
    path.write_bytes(b"\n".join(lines) + b"\n")
    return path
