import numpy as np
import soundfile

import ressenti
from tests.support.encoders import noise, write_clip


def test_extract_writes_fairseqs_layers_for_each_file(cli, test_data, tmp_path):
    stored = np.load(test_data / "checkpoints/tiny_large.npz")
    write_clip(tmp_path / "in/été 1.take.WAV", stored["wav"])
    write_clip(tmp_path / "in/long.wav", noise(31 * 16_000))
    write_clip(tmp_path / "blip.wav", noise(30))
    model = test_data / "checkpoints/tiny_large.pt"
    assert cli("extract", model, tmp_path / "in", tmp_path / "blip.wav", "--out", tmp_path / "out").status == 0
    arrays = {path.name: np.load(path) for path in (tmp_path / "out").iterdir()}
    assert {name: array.shape[1] for name, array in arrays.items()} == {
        "été 1.take.npy": 99,
        "long.npy": 1549,
        "blip.npy": 1,
    }
    assert arrays["long.npy"].dtype == np.float32
    expected = [stored[name] for name in ("layer_0", "layer_1", "layer_2", "final")]
    np.testing.assert_allclose(arrays["été 1.take.npy"], expected, atol=1e-4, rtol=0)


def test_two_files_of_one_stem_are_refused(cli, tmp_path):
    write_clip(tmp_path / "a/take.wav", noise(900))
    soundfile.write(tmp_path / "take.flac", noise(900), 16_000)
    ran = cli("extract", "mel", tmp_path, "--out", tmp_path / "out")
    assert (ran.status, "the same array" in ran.err, (tmp_path / "out").exists()) == (2, True, False)


def test_one_file_needs_no_list(tmp_path):
    write_clip(tmp_path / "take.wav", noise(1600))
    (written,) = ressenti.extract("mel", str(tmp_path / "take.wav"), tmp_path / "out")
    assert np.load(written).shape == (1, 11, 80)
