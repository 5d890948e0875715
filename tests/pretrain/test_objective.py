"""The quick model, criterion and optimiser against fairseq's own."""

import numpy as np
import pytest
import torch
import yaml
from omegaconf import OmegaConf
from torch.testing import assert_close

from ressenti.pretrain.recipe import Request, read_recipe
from tests.support.pretraining import babble, contrastive_trainer

pytestmark = pytest.mark.usefixtures("fairseq")

BASE_STYLE = [
    *("model.extractor_mode=default", "model.conv_bias=false", "model.layer_norm_first=false"),
    *("model.feature_grad_mult=0.1", "criterion.loss_weights=[0.1, 10]"),
]
STOCK, RECOMPUTED = ["model.activation_fn=relu"], "model.checkpoint_activations=true"
STYLES = {
    "large": [],
    "base": BASE_STYLE,
    "few codes, so that negatives equal targets": ["model.latent_vars=2"],
    "unusual shapes": [
        *("model.conv_feature_layers=[(16,12,5),(24,8,4),(64,5,4)]", "model.conv_bias=false", "model.latent_dim=12"),
        *("model.latent_groups=3", "model.pos_conv_depth=2", "model.quantizer_depth=2", "model.feature_grad_mult=0"),
    ],
}


def trainers(changes, bfloat16=False):
    """Ours and fairseq's, with the same weights, moved away from their initial ones and zeros."""
    from ressenti.pretrain.fairseq import compat
    from ressenti.pretrain.fairseq.settings import resolve

    settings = resolve(read_recipe(Request("tiny", changes=["common.cpu=true", *changes]), []).fairseq, [])
    ours = contrastive_trainer(settings, bfloat16)
    with torch.no_grad():
        for weight in ours.get_model().parameters():
            weight += 0.05 * torch.randn_like(weight)
    settings["criterion"]["log_keys"] = ["code_perplexity"]
    cfg = OmegaConf.create(settings)
    task = compat.AudioPretrainingTask(cfg.task)
    stock = compat.Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    stock.get_model().load_state_dict(ours.get_model().state_dict())
    return ours, stock


def batches(model, seed=0):
    """One batch and mask, in our form and in fairseq's."""
    from ressenti.pretrain.fairseq.settings import count_frames

    source = torch.from_numpy(np.stack([babble([seed, clip], 1.0) + 0.01 for clip in range(3)]))
    frames = count_frames({"conv_feature_layers": model.cfg.conv_feature_layers}, source.shape[1])
    masked = torch.rand(3, frames, generator=torch.manual_seed(seed)).argsort()[:, :20].sort().values
    mask = torch.zeros(3, frames, dtype=torch.bool).scatter(1, masked, True)
    theirs = {"id": torch.arange(3), "net_input": {"source": source, "mask_indices": mask}}
    return {"source": source, "masked": masked, "seed": seed}, theirs


def gradients(trainer, batch):
    torch.manual_seed(0)  # so both draw the same Gumbel noise and the same negatives
    if "seed" in batch:
        loss, frames, log = trainer.task.train_step(batch, trainer.model, trainer.criterion, trainer.optimizer, 0)
    else:
        loss, frames, log = trainer.criterion(trainer.model, batch)
        loss.backward()
    found = {name: weight.grad for name, weight in trainer.model.named_parameters() if weight.grad is not None}
    return int(frames), log, found


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("fused", [False, True])
def test_loss_terms_and_gradients_are_fairseqs(style, fused, monkeypatch):
    if fused:  # these clips are too short to take torch's fused attention by themselves
        monkeypatch.setattr("ressenti.pretrain.fairseq.model.SHORT", 0)
    ours, stock = trainers(STYLES[style])
    batch, sample = batches(ours.model)
    frames, log, found = gradients(ours, batch)
    expected_frames, expected, wanted = gradients(stock, sample)

    loss, contrastive, _, _, correct, codes = log["terms"].tolist()
    assert frames == expected_frames == 60
    assert [loss, contrastive, codes] == pytest.approx(
        [expected[k] for k in ("loss", "loss_0", "code_perplexity")], 1e-5
    )
    assert correct == expected["correct"]
    assert found.keys() == wanted.keys()
    for name, gradient in wanted.items():
        assert_close(found[name], gradient, rtol=0, atol=1e-3 * gradient.abs().max().item() + 1e-5, msg=name)


@pytest.mark.parametrize("name", ["tiny_base", "tiny_large"])
def test_logits_and_loss_match_those_that_fairseq_stored(test_data, name):
    from ressenti.models.fairseq_file import read_checkpoint
    from ressenti.pretrain.fairseq import settings

    folder = test_data / "checkpoints"
    stored, recipe = np.load(folder / f"{name}.npz"), yaml.safe_load((folder / f"{name}.yaml").read_text())
    given = {f"model.{key}": value for key, value in recipe["model"].items()}
    given |= {"common.cpu": True, "criterion.loss_weights": stored["loss_weights"].tolist()}
    trainer = contrastive_trainer(settings.resolve(given, []))
    trainer.model.load_state_dict(read_checkpoint(folder / f"{name}.pt").weights)
    masked = torch.from_numpy(stored["loss_mask"].nonzero()[1].reshape(2, -1))
    negatives = torch.from_numpy(stored["loss_neg_idx"]) % masked.shape[1]
    source = torch.from_numpy(stored["loss_wav"])
    source = torch.nn.functional.layer_norm(source, source.shape[1:]) if stored["normalize"] else source
    batch = {"source": source, "masked": masked, "negatives": negatives}

    out = trainer.model.eval()(**batch)
    assert_close(out.logits.permute(2, 0, 1), torch.from_numpy(stored["loss_logits"]), atol=1e-4, rtol=0)
    assert 40 * (1 - out.diversity.item()) == pytest.approx(stored["loss_prob_perplexity"], 1e-5)
    assert trainer.criterion(trainer.model, batch)[0].item() == pytest.approx(stored["loss_total"], 1e-5)


def test_whole_updates_move_the_weights_as_fairseqs_do():
    """Scaling, clipping, the schedule, weight decay, and an epsilon large enough to matter."""
    changes = ["optimizer.adam_eps=1e-3", "lr_scheduler.warmup_updates=2", "optimization.clip_norm=0.5"]
    ours, stock = trainers([*changes, "optimizer.weight_decay=1"])
    before = torch.nn.utils.parameters_to_vector(stock.model.parameters()).detach()
    for update in range(4):
        batch, sample = batches(ours.model, seed=stock.cfg.common.seed + update)  # as fairseq seeds an update
        ours.train_step([batch])
        stock.train_step([sample])
    moved, expected = (torch.nn.utils.parameters_to_vector(t.model.parameters()) - before for t in (ours, stock))
    assert (moved - expected).norm() < 1e-3 * expected.norm()


def our_batch(trainer, changes):
    """fairseq's own forward pass draws its own masks."""
    batch = batches(trainer.model)[0]
    return {"source": batch["source"], "seed": 0} if set(STOCK) <= set(changes) else batch


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("changes", [[], STOCK], ids=["quick", "stock"])
def test_recomputing_activations_changes_no_gradient(changes, bfloat16):
    noisy = [*changes, "model.dropout=0.2", "model.attention_dropout=0.2"]
    found, calls = [], []
    for more in ([], [RECOMPUTED]):
        trainer = trainers([*noisy, *more], bfloat16)[0]
        trainer.model.encoder.layers[0].final_layer_norm.register_forward_pre_hook(
            lambda *_, more=more: calls.append(bool(more))
        )
        found.append(gradients(trainer, our_batch(trainer, changes))[2])
    assert calls == [False, True, True]
    assert_close(*found)


@pytest.mark.parametrize("changes", [[], BASE_STYLE, STOCK, [RECOMPUTED]], ids=["large", "base", "stock", "recomputed"])
def test_bfloat16_gives_nearly_the_same_loss_and_gradients_in_float32_weights(changes):
    exact, rounded = (trainers(changes, bfloat16)[0] for bfloat16 in (False, True))
    for trainer in (exact, rounded):  # the noise then chooses the codes, and rounding flips none
        trainer.model.quantizer.weight_proj.weight.data *= 0.01
    (_, log, wanted), (_, near, found) = (gradients(t, our_batch(t, changes)) for t in (exact, rounded))

    assert near["terms"][0] != log["terms"][0]
    assert near["terms"][0].item() == pytest.approx(log["terms"][0].item(), 0.01)
    assert {gradient.dtype for gradient in found.values()} == {torch.float32}
    for name in (name for name in wanted if name.endswith("weight")):
        assert torch.cosine_similarity(found[name].flatten(), wanted[name].flatten(), dim=0) > 0.98, name


@pytest.mark.parametrize("rate", [0.001, 0.1, 0.5, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    from ressenti.pretrain.fairseq.dropout import dropout

    x = torch.ones(1001, 999, requires_grad=True)
    torch.manual_seed(0)
    first, second = dropout(x, rate, True), dropout(x, rate, True)
    gone = (first == 0).flatten().float()
    assert gone.mean().item() == pytest.approx(rate, abs=4 * (rate * (1 - rate) / x.numel()) ** 0.5)
    assert first.max().item() == pytest.approx(1 / (1 - rate), 1e-4)
    for other in (gone.roll(1), (second == 0).flatten().float()):
        assert abs(torch.corrcoef(torch.stack([gone, other]))[0, 1]) < 0.005
    assert_close(torch.autograd.grad(first.sum(), x)[0], first.detach())
    torch.manual_seed(0)
    assert torch.equal(dropout(x, rate, True), first)


def test_attention_with_dropout_is_on_average_that_without():
    from ressenti.pretrain.fairseq.model import _attend

    attention = trainers(["model.attention_dropout=0.2"])[0].model.encoder.layers[0].self_attn
    x = 3 * torch.randn(1, 6, 64)
    with torch.no_grad():
        noisy, plain = _attend(attention.train(), x.expand(4000, -1, -1)), _attend(attention.eval(), x)[0]
    assert (noisy[0] - plain).norm() > 0.1 * plain.norm()
    assert (noisy.mean(dim=0) - plain).norm() < 0.02 * plain.norm()


@pytest.mark.parametrize(
    "change", ["dropout", "dropout_input", "dropout_features", "activation_dropout", "encoder_layerdrop"]
)
def test_each_kind_of_dropout_acts_in_training_only(change):
    plain, noisy = trainers([])[0], trainers([f"model.{change}=0.9"])[0]
    batch = batches(plain.model)[0]
    for trainer in (plain, noisy):
        trainer.model.train()
        trainer.model.quantizer.eval()
    batch["negatives"] = torch.zeros(3, 20, 10, dtype=torch.long)

    def losses():
        return [t.task.valid_step(batch, t.model, t.criterion)[0].item() for t in (plain, noisy)]

    assert len(set(losses())) == 2
    for trainer in (plain, noisy):
        trainer.model.eval()
    assert len(set(losses())) == 1


@pytest.mark.parametrize(("kernel", "stride", "frames"), [(3, 2, 40), (3, 2, 41), (2, 2, 9), (8, 4, 30), (2, 3, 11)])
def test_the_convolutions_for_cpu_and_gpu_are_torchs(kernel, stride, frames):
    from ressenti.pretrain.fairseq.convolutions import as_image, by_product

    conv, x = torch.nn.Conv1d(4, 6, kernel, stride), torch.randn(2, frames, 4, requires_grad=True)
    expected = conv(x.mT).mT
    pull = torch.randn_like(expected)
    wanted = torch.autograd.grad(expected, [x, *conv.parameters()], pull)
    for way in (as_image, by_product):
        assert_close(found := way(x, conv), expected)
        assert_close(torch.autograd.grad(found, [x, *conv.parameters()], pull), wanted)


def test_where_fairseqs_own_forward_pass_is_used_the_loss_is_still_its_criterions():
    ours, stock = trainers(["model.codebook_negatives=2", "criterion.loss_weights=[0.1, 10]"])
    source = batches(ours.model)[0]["source"]
    _, log, _ = gradients(ours, {"source": source, "seed": 0})
    np.random.seed(1)
    _, expected, _ = gradients(stock, {"id": torch.arange(3), "net_input": {"source": source}})
    assert log["terms"][0].item() == pytest.approx(expected["loss"], 1e-5)


@pytest.mark.parametrize(("twins", "bits"), [(0, 3), (3, 1), (7, 0)])
def test_a_perfect_guess_is_worth_only_the_bits_that_the_codes_tell_apart(twins, bits):
    from ressenti.pretrain.fairseq.model import Output
    from ressenti.pretrain.fairseq.plugin import Criterion
    from ressenti.pretrain.objectives.contrastive import Contrastive, ContrastiveLoss

    logits = torch.tensor([[[20.0, *[-torch.inf] * twins, *[-20.0] * (7 - twins)]]])
    output = Output(logits, *torch.zeros(3))
    *_, log = Criterion(None, ContrastiveLoss(None, autocast=False))(
        lambda *_: output, {"source": logits, "masked": None}
    )
    metrics = Contrastive.metrics([log])
    assert (metrics.loss, metrics.information) == pytest.approx((0, bits), abs=1e-5)


@pytest.mark.parametrize("onednn", [False, True])
def test_a_linear_layer_and_its_gradients_are_torchs_by_either_library(onednn, monkeypatch):
    from ressenti.encoders.networks import products

    monkeypatch.setattr(products, "prefers_onednn", lambda _: onednn)
    layer, x = torch.nn.Linear(96, 40), torch.randn(3, 200, 96, requires_grad=True)
    expected, found, pull = layer(x), products.dense(layer, x), torch.randn(3, 200, 40)
    assert_close(found, expected)
    gradients = (torch.autograd.grad(one, [x, *layer.parameters()], pull) for one in (found, expected))
    assert_close(*gradients, atol=1e-3, rtol=0)
