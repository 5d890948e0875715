"""fairseq's wav2vec 2.0, with the same weights and the same objective, and a quicker way to its loss."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from ressenti.encoders.networks.products import dense, linear
from ressenti.pretrain.fairseq.compat import GradMultiply, Wav2Vec2Model
from ressenti.pretrain.fairseq.convolutions import extract, positions
from ressenti.pretrain.fairseq.dropout import dropout, through
from ressenti.pretrain.fairseq.settings import Settings

ASSUMED = {
    "layer_type": "transformer",
    "activation_fn": "gelu",
    "quantize_targets": True,
    "quantize_input": False,
    "target_glu": False,
    "negatives_from_everywhere": False,
    "cross_sample_negatives": 0,
    "codebook_negatives": 0,
    "mask_channel_prob": 0,
    "crop_seq_to_multiple": 1,
}
"""What the quick forward pass takes for granted."""
SHORT = 256
"""Frames."""
# Not cuDNN's attention, which compiles a kernel for each new length.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Output(NamedTuple):
    logits: Tensor
    """clips x masked frames x (1 + negatives), the true target first."""
    features_pen: Tensor
    diversity: Tensor
    code_perplexity: Tensor


def stock_settings(settings: Settings) -> list[str]:
    """The settings, if any, that call for fairseq's own forward pass."""
    unusual = [f"model.{key}" for key, value in ASSUMED.items() if settings["model"][key] != value]
    return [*unusual, "common.fp16"] if settings["common"]["fp16"] else unusual


def _frames(x: Tensor, chosen: Tensor) -> Tensor:
    return x.gather(1, chosen[..., None].expand(-1, -1, x.shape[2]))


def _attend(attention: Any, x: Tensor, keep: Tensor | None = None) -> Tensor:
    """Up to the output projection, at the frames in `keep` if it is given. x is clips x frames x width."""
    parts = attention.q_proj, attention.k_proj, attention.v_proj
    packed = linear(x, torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts]))
    query, key, value = packed.unflatten(2, (3, -1)).unbind(2)
    query = query if keep is None else _frames(query, keep)
    query, key, value = (part.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for part in (query, key, value))
    rate = attention.dropout_module.p if attention.training else 0.0
    mixed: Tensor
    # On a CPU, torch's fused kernel has no dropout, and is slower than this in bfloat16 and on short clips.
    if not x.is_cuda and (rate or query.dtype != torch.float32 or x.shape[1] <= SHORT):
        mixed = dropout(((query * attention.scaling) @ key.mT).softmax(dim=-1), rate, attention.training) @ value
    else:
        with sdpa_kernel(_ATTENTION):
            mixed = functional.scaled_dot_product_attention(query, key, value, dropout_p=rate)
    return mixed.transpose(1, 2).flatten(2)


def _block(layer: Any, x: Tensor, keep: Tensor | None) -> Tensor:
    """One transformer block. With `keep`, only those frames attend and are carried on."""
    first = layer.layer_norm_first
    mixed = _attend(layer.self_attn, layer.self_attn_layer_norm(x) if first else x, keep)
    x = x if keep is None else _frames(x, keep)
    x = x + through(layer.dropout1, dense(layer.self_attn.out_proj, mixed))
    x = x if first else layer.self_attn_layer_norm(x)
    inner = functional.gelu(dense(layer.fc1, layer.final_layer_norm(x) if first else x))
    x = x + through(layer.dropout3, dense(layer.fc2, through(layer.dropout2, inner)))
    return x if first else layer.final_layer_norm(x)


def _recomputed(forward: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, whose activations are computed again for its gradient, with the same dropout."""
    return partial(checkpoint, forward, use_reentrant=False)


def _placed(encoder: Any, x: Tensor) -> Tensor:
    """The first block's input."""
    x = x + positions(encoder.pos_conv, x)
    return dropout(x if encoder.layer_norm_first else encoder.layer_norm(x), encoder.dropout, encoder.training)


def _undropped(encoder: Any) -> list[Any]:
    """The blocks that LayerDrop leaves in this pass."""
    dropped = encoder.layerdrop if encoder.training else 0
    return [layer for layer in encoder.layers if not dropped or np.random.random() > dropped]


def _context(encoder: Any, x: Tensor, masked: Tensor, recompute: bool) -> Tensor:
    """The transformer's output at the masked frames, the only ones that the loss looks at."""
    x = _placed(encoder, x)
    layers = _undropped(encoder)
    for layer in layers:
        x = (_recomputed(_block) if recompute else _block)(layer, x, masked if layer is layers[-1] else None)
    x = x if layers else _frames(x, masked)
    return encoder.layer_norm(x) if encoder.layer_norm_first else x


def _perplexity(shares: Tensor) -> Tensor:
    return torch.exp(-(shares * torch.log(shares + 1e-7)).sum(dim=-1)).sum()


def _quantise(quantizer: Any, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Vectors, their codes, and the two perplexities. A product with the codebook stands for a broadcast and a sum."""
    groups = quantizer.groups
    size = quantizer.num_vars
    scores = quantizer.weight_proj(features.flatten(0, 1)).view(-1, groups, size)  # frames x groups x codes
    choice = likeliest = torch.zeros_like(scores).scatter_(2, scores.argmax(dim=2, keepdim=True), 1.0)
    if quantizer.training:
        choice = functional.gumbel_softmax(scores, tau=quantizer.curr_temp, hard=True)
    vectors = (choice.transpose(0, 1) @ quantizer.vars.view(groups, size, -1)).transpose(0, 1)
    clips_by_frames = features.shape[:2]
    return (
        vectors.reshape(*clips_by_frames, -1),
        choice.argmax(dim=2).view(*clips_by_frames, groups),
        _perplexity(scores.softmax(dim=2).mean(dim=0)),
        _perplexity(likeliest.mean(dim=0)),
    )


def _negatives(clips: int, frames: int, count: int, device: torch.device) -> Tensor:
    """For each masked frame, others of its clip, drawn with replacement."""
    drawn = torch.randint(frames - 1, (clips, frames, count), device=device)
    return drawn + (drawn >= torch.arange(frames, device=device)[:, None])


def _logits(predictions: Tensor, targets: Tensor, codes: Tensor, negatives: Tensor) -> Tensor:
    """Cosines of every pair in one product, and then a choice among them: the negatives' vectors are never copied."""
    unit = [functional.normalize(x, dim=2, eps=1e-8) for x in (predictions, targets)]
    cosines = unit[0] @ unit[1].mT  # clips x frames x frames
    # A negative with the target's own codes is no negative.
    twins = (codes[:, :, None] == codes[:, None]).all(dim=3).gather(2, negatives)
    others = cosines.gather(2, negatives).masked_fill(twins, -torch.inf)
    return torch.cat([cosines.diagonal(dim1=1, dim2=2)[..., None], others], dim=2)


def _in_bfloat16(forward: Callable[..., Any]) -> Callable[..., Any]:
    """The same function under autocast, whose main output comes back in float32."""

    def run(x: Tensor, *others: Any, **options: Any) -> Any:
        with torch.autocast(x.device.type, torch.bfloat16):
            out = forward(x, *others, **options)
        return (out[0].float(), *out[1:]) if isinstance(out, tuple) else out.float()

    return run


def adapt_stock_model(model: Any, bfloat16: bool, recompute: bool) -> None:
    """Give fairseq's own forward pass our precision and recomputation. Its quantiser and its loss stay in float32."""
    if recompute:
        for layer in model.encoder.layers:
            layer.forward = _recomputed(layer.forward)
    if bfloat16:
        for part in (model.feature_extractor, model.encoder):
            part.forward = _in_bfloat16(part.forward)


def _features(model: Any, source: Tensor) -> Tensor:
    """The convolutions' output: clips x frames x channels."""
    with torch.set_grad_enabled(torch.is_grad_enabled() and model.feature_grad_mult > 0):
        features = extract(model.feature_extractor.conv_layers, source).float()
    return features if model.feature_grad_mult in (0, 1) else GradMultiply.apply(features, model.feature_grad_mult)


class Student(Wav2Vec2Model):
    """The encoder alone, with no mask. It keeps the contrastive objective's weights, untrained, for stock fairseq."""

    recompute = False

    def __init__(self, cfg: Any) -> None:
        super().__init__(cfg)
        for unused in (self.mask_emb, self.project_q, self.final_proj):
            unused.requires_grad_(False)

    def forward(self, source: Tensor) -> list[Tensor]:
        """Return each layer's clips x frames x width, numbered as an encoder's are, from clips x samples."""
        x = self.layer_norm(_features(self, source))
        x = x if self.post_extract_proj is None else self.post_extract_proj(x)
        layers = [_placed(self.encoder, through(self.dropout_input, x).float())]
        block = _recomputed(_block) if self.recompute else _block
        kept = _undropped(self.encoder)
        for layer in self.encoder.layers:
            layers.append(block(layer, layers[-1], None) if layer in kept else layers[-1])
        if self.encoder.layer_norm_first:
            layers[-1] = self.encoder.layer_norm(layers[-1])
        return layers


class QuickModel(Wav2Vec2Model):
    recompute = False

    def forward(self, source: Tensor, masked: Tensor, negatives: Tensor | None = None) -> Output:
        """`source` is clips x samples. `masked` lists each clip's masked frames, and `negatives` index into that."""
        features = _features(self, source)
        features_pen = features.square().mean()
        features = self.layer_norm(features)

        x = features if self.post_extract_proj is None else self.post_extract_proj(features)
        hidden = torch.zeros_like(x[..., 0], dtype=torch.bool).scatter_(1, masked, True)
        x = torch.where(hidden[..., None], self.mask_emb, through(self.dropout_input, x).float())
        predictions = self.final_proj(_context(self.encoder, x, masked, self.recompute))

        # Scores of codes run to the hundreds and cosines are divided by 0.1, so neither survives 8 bits.
        with torch.autocast(source.device.type, enabled=False):
            unmasked = through(self.dropout_features, _frames(features, masked))
            vectors, codes, prob_perplexity, code_perplexity = _quantise(self.quantizer, unmasked)
            if negatives is None:
                negatives = _negatives(len(masked), masked.shape[1], self.n_negatives, masked.device)
            logits = _logits(predictions.float(), self.project_q(vectors), codes, negatives) / self.logit_temp
        diversity = 1 - prob_perplexity / (self.quantizer.num_vars * self.quantizer.groups)
        return Output(logits, features_pen, diversity, code_perplexity)
