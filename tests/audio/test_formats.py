"""Whatever people record: other codecs, videos, wrong headers, and cuts of long compressed files."""

import io
import os
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile

from ressenti.audio import seeking, via_ffmpeg
from ressenti.audio.checking import check_audio
from ressenti.audio.decoding import RATE, AudioError, Clip, count_channels, read_audio, sample_rate
from ressenti.audio.files import audio_files
from ressenti.corpora.finding import audio_only
from ressenti.pretrain.train.batches import read_stretch
from tests.support.recordings import encoded, warble


def written(samples, rate=RATE, kind="WAV", subtype=None):
    sink = io.BytesIO()
    soundfile.write(sink, samples, rate, subtype, format=kind)
    return sink.getvalue()


def saved(folder, content, name="a.bin"):
    (folder / name).write_bytes(content)
    return folder / name


def likeness(wave, reference):
    """The correlation at the best lag of up to 0.1 s: a stream with no header keeps its encoder's delay."""
    part = reference[RATE // 4 : 3 * RATE // 4]
    stretch = wave[RATE // 4 - 1600 : 3 * RATE // 4 + 1600]
    return np.correlate(stretch, part).max() / (part @ part)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("kind", ["mp3", "aac", "webm", "opus", "mkv", "ts", "flac", "wav"])
def test_a_stream_is_read_whole_whatever_its_name_and_header_say(tmp_path, kind, piped):
    path = saved(tmp_path, encoded(kind, warble(3, 48_000), 48_000, piped=piped), "a:é.wav")
    wave = read_audio(Clip(path))
    assert wave.dtype == np.float32
    assert len(wave) / RATE == pytest.approx(3, abs=0.06)
    assert likeness(wave, warble(3)) == pytest.approx(1, abs=0.1)
    assert (sample_rate(path), count_channels(path)) == (48_000, 1)


@pytest.mark.parametrize(("kind", "video"), [("m4a", False), ("mp4", True), ("mkv", True), ("mp3", False)])
def test_a_file_that_states_its_delay_and_padding_is_exact_in_time(tmp_path, kind, video):
    wave = read_audio(Clip(saved(tmp_path, encoded(kind, warble(3, 44_100), 44_100, video=video))))
    assert len(wave) == 3 * RATE
    assert np.corrcoef(wave, warble(3))[0, 1] > 0.99


def test_a_name_that_is_not_utf8(tmp_path):
    path = saved(tmp_path, encoded("mp3", warble(1), RATE), os.fsdecode(b"\xe9t\xe9.mp3"))
    assert len(read_audio(Clip(path))) == RATE


def test_each_channel_of_a_compressed_call(tmp_path):
    sides = np.stack([warble(2), warble(2, start=50)], axis=1)
    path = saved(tmp_path, encoded("mkv", sides, RATE))
    for channel, expected in [(0, sides[:, 0]), (1, sides[:, 1]), (None, sides.mean(axis=1))]:
        np.testing.assert_allclose(read_audio(Clip(path, channel=channel)), expected, atol=1e-4)


def test_joined_files_are_read_to_their_end(tmp_path):
    stereo = np.stack([warble(2, 48_000, start=9)] * 2, axis=1)
    tag = b"TAG".ljust(128, b"\0")
    mp3 = encoded("mp3", warble(1, 44_100), 44_100) + tag + encoded("mp3", stereo, 48_000) + tag
    ogg = written(warble(1), kind="OGG") + written(warble(2, start=9), kind="OGG")
    for content in (mp3, ogg):
        wave = read_audio(Clip(saved(tmp_path, content)))
        assert len(wave) / RATE == pytest.approx(3, abs=0.1)
        assert likeness(wave[-2 * RATE :], warble(2, start=9)) == pytest.approx(1, abs=0.1)


def test_short_variable_rate_mp3_files_joined_are_read_whole(tmp_path):
    """FFmpeg estimates their length from the first packets, which are small where the sound starts with a pause."""
    noise = np.random.default_rng(0).normal(0, 0.1, 22_050)
    part = written(np.concatenate([np.zeros(66_150), noise]), 44_100, "MP3")
    assert len(read_audio(Clip(saved(tmp_path, part * 3)))) / RATE == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("kind", ["caf", "w64", "wma", "mp3 in wav"])
def test_a_whole_file_is_not_taken_for_truncated(tmp_path, kind, piped):
    path = saved(tmp_path, encoded(kind, warble(3), RATE, piped=piped))
    assert len(read_audio(Clip(path))) / RATE == pytest.approx(3, abs=0.15)


def test_a_whole_rf64_file_is_not_taken_for_truncated(tmp_path):
    assert len(read_audio(Clip(saved(tmp_path, written(warble(3), kind="RF64"))))) == 3 * RATE


def test_an_ogg_stream_that_stops_between_pages_or_has_a_tag_appended_is_read(tmp_path):
    content = written(warble(4), kind="OGG", subtype="OPUS")
    assert len(read_audio(Clip(saved(tmp_path, content + b"TAG" + bytes(125))))) == 4 * RATE
    assert 2 * RATE < len(read_audio(Clip(saved(tmp_path, content.rpartition(b"OggS")[0])))) < 4 * RATE


def test_sphere_may_count_the_samples_of_both_channels_together(tmp_path):
    content = written(np.outer(warble(1), [1, 1]), kind="NIST")
    assert b"sample_count -i 16000" in content
    for count in (b"16000", b"32000"):
        path = saved(tmp_path, content.replace(b"count -i 16000", b"count -i " + count))
        assert len(read_audio(Clip(path))) == RATE


@pytest.mark.parametrize("rate", [8000, RATE, 44_100])
@pytest.mark.parametrize(("level", "subtype"), [(0, "PCM_16"), (0, "ALAW"), (-0.25, "PCM_16")])
def test_a_constant_is_silent_and_faint_sound_on_top_of_it_is_not(tmp_path, rate, level, subtype):
    constant = saved(tmp_path, written(np.full(rate, float(level)), rate, subtype=subtype), "constant.wav")
    faint = np.full(rate, float(level))
    faint[-rate // 5 :] += 0.01 * warble(0.2, rate)
    sounds = check_audio([Clip(constant), Clip(saved(tmp_path, written(faint, rate, subtype=subtype)))])
    assert [sound.silent for sound in sounds] == [True, False]


@pytest.mark.parametrize(("suffix", "subtype"), [("ulaw", "ULAW"), ("ALAW", "ALAW"), ("gsm", "GSM610"), ("sln", None)])
def test_a_headerless_file_is_named_with_options_that_decode_it(tmp_path, suffix, subtype):
    path = saved(tmp_path, written(warble(2, 8000), 8000, "RAW", subtype or "PCM_16"), f"a call.{suffix}")
    with pytest.raises(AudioError, match="it has no header") as refusal:
        read_audio(Clip(path))
    command = shlex.split(str(refusal.value).partition("with: ")[2])
    with av.open(command[-2], format=command[2]) as file:
        samples = np.hstack([frame.to_ndarray()[0] for frame in file.decode()])
    assert np.corrcoef(samples, warble(2, 8000))[0, 1] > 0.9


def test_lost_packets_leave_later_sound_at_its_time(tmp_path):
    content = encoded("mkv", warble(6), RATE, times=lambda time: None if 2 < time < 4 else time)
    path = saved(tmp_path, content)
    assert not read_audio(Clip(path, 2.5, 3.5)).any()
    assert likeness(read_audio(Clip(path, 5, 6)), warble(1, start=5)) == pytest.approx(1, abs=0.01)


def test_sound_that_starts_after_its_picture_keeps_the_players_times(tmp_path):
    path = saved(tmp_path, encoded("mkv", warble(2), RATE, video=True, times=lambda time: time + 0.5))
    np.testing.assert_allclose(read_audio(Clip(path, 0.5)), warble(2), atol=1e-4)


def with_sizes(wav, riff, data):
    return wav[:4] + riff.to_bytes(4, "little") + wav[8:40] + data.to_bytes(4, "little") + wav[44:]


@pytest.mark.parametrize(
    ("riff", "data"),
    [(0, 0), (36, 0), (8036, 8000), (0xFFFFFFFF, 0xFFFFFFFF), (0x7FFFF024, 0x7FFFF000), (64044, 64044)],
)
def test_a_wav_whose_recorder_never_wrote_its_length(tmp_path, riff, data):
    wav = written(warble(2))
    clean, unclosed = saved(tmp_path, wav, "clean.wav"), saved(tmp_path, with_sizes(wav, riff, data))
    for span in [(None, None), (1.5, 1.75)]:
        assert np.array_equal(read_audio(Clip(unclosed, *span)), read_audio(Clip(clean, *span)))


@pytest.mark.parametrize("after", [b"LIST\0\x10\0\0" + b"x" * 4096, b"ID3" + b"\1" * 4096, bytes(4096), b"\7" * 100])
@pytest.mark.parametrize("kind", ["WAV", "FLAC"])
def test_what_follows_the_sound_is_not_sound(tmp_path, kind, after):
    content = written(warble(1), kind=kind)
    assert np.array_equal(read_audio(Clip(saved(tmp_path, content + after))), soundfile.read(io.BytesIO(content))[0])


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32"])
def test_a_telephone_codec_that_cannot_seek_is_cut(tmp_path, subtype):
    path = saved(tmp_path, written(warble(4, 8000), 8000, subtype=subtype))
    cut, whole = read_audio(Clip(path, 2, 3)), read_audio(Clip(path))
    np.testing.assert_allclose(cut[300:-300], whole[2 * RATE + 300 : 3 * RATE - 300], atol=1e-5)


def half(content):
    return content[: len(content) // 2]


def damaged(content):
    noise = random.Random(0).randbytes(len(content) // 2)
    return content[:2000] + noise + content[2000 + len(noise) :]


def silent_film():
    sink = io.BytesIO()
    with av.open(sink, "w", format="matroska") as file:
        pictures = file.add_stream("mpeg4", rate=1, width=16, height=16)
        file.mux([*pictures.encode(av.VideoFrame(16, 16)), *pictures.encode()])
    return sink.getvalue()


FAULTS = {
    "half a WAV": (lambda: half(written(warble(4))), r"truncated: it holds 2\.00 s of the 4\.00 s"),
    "half an AIFF": (lambda: half(written(warble(4), kind="AIFF")), "truncated"),
    "half an AU": (lambda: half(written(warble(4), kind="AU")), "truncated"),
    **{
        f"half of {kind}": (
            lambda kind=kind: written(warble(4), kind=kind)[:-64_000],
            r"truncated: it holds 2\.00 s of the 4\.00 s",
        )
        for kind in ("NIST", "RF64", "W64", "CAF")
    },
    "half a WMA": (lambda: half(encoded("wma", warble(4), RATE)), "truncated"),
    "half a WAV of MP3": (lambda: half(encoded("mp3 in wav", warble(4), RATE)), "truncated"),
    "half a FLAC": (lambda: half(written(warble(4), kind="FLAC")), "truncated|cannot be read"),
    "half an MP3": (lambda: half(encoded("mp3", warble(4), RATE)), "truncated"),
    "most of an Ogg": (lambda: written(warble(20), kind="OGG")[:-3000], "truncated"),
    "an Opus file less one byte": (lambda: written(warble(4), kind="OGG", subtype="OPUS")[:-1], "truncated"),
    "half a WebM": (lambda: half(encoded("webm", warble(4), RATE)), "truncated"),
    "half an m4a": (lambda: half(encoded("m4a", warble(4), RATE)), "cannot be read"),
    "a damaged m4a": (lambda: damaged(encoded("m4a", warble(4), RATE)), "damaged"),
    "joined WAV files": (lambda: written(warble(1)) * 2, "joined"),
    "joined FLAC files": (lambda: written(warble(4), kind="FLAC") * 2, "joined"),
    "integers as floats": (lambda: written(warble(1) * 32_768, subtype="FLOAT"), "full scale is 1"),
    "opposite phase": (lambda: written(np.outer(warble(1), [1, -0.9])), "opposite phase"),
    "a film with no sound": (silent_film, "no sound track"),
    "a playlist": (lambda: b"ffconcat version 1.0\nfile clean.wav\n", "cannot be read"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_that_would_be_misread_is_refused_with_its_cause(tmp_path, capfd, fault):
    content, cause = FAULTS[fault]
    saved(tmp_path, written(warble(1)), "clean.wav")
    with pytest.raises(AudioError, match=rf"a\.bin: .*({cause})"):
        read_audio(Clip(saved(tmp_path, content())))
    assert capfd.readouterr().err == ""


def test_what_is_sound_in_a_doubtful_file_is_still_read(tmp_path):
    assert len(read_audio(Clip(saved(tmp_path, half(written(warble(4)))), 0.5, 1.5))) == RATE
    loud = read_audio(Clip(saved(tmp_path, written(warble(1) * 10, subtype="FLOAT"))))
    assert np.array_equal(loud, warble(1) * 10)
    opposite = saved(tmp_path, written(np.outer(warble(1), [1, -1]), subtype="FLOAT"))
    assert np.array_equal(read_audio(Clip(opposite, channel=0)), warble(1))
    assert len(read_audio(Clip(saved(tmp_path, written(np.outer(warble(1), [1, 0])))))) == RATE


def test_a_run_that_began_on_a_doubtful_file_goes_on(tmp_path):
    path = saved(tmp_path, written(warble(2) * 32_768, subtype="FLOAT"))
    assert np.array_equal(read_stretch(path, 100, RATE), warble(2)[100 : 100 + RATE] * 32_768)


LONG = {
    "mp3": lambda: encoded("mp3", warble(20, 44_100), 44_100),
    "piped mp3": lambda: encoded("mp3", warble(20, 22_050), 22_050, piped=True),
    "two rates": lambda: encoded("mp3", warble(8, 22_050), 22_050) + encoded("mp3", warble(12, 24_000), 24_000),
    "vorbis": lambda: written(warble(20), kind="OGG"),
    "piped webm": lambda: encoded("webm", warble(20), RATE, piped=True),
    "video": lambda: encoded("mp4", warble(20), RATE, video=True),
    "chained": lambda: written(warble(10), kind="OGG") + written(warble(10, start=10), kind="OGG"),
}


@pytest.fixture
def decoded(monkeypatch):
    """The size of each group of packets that is decoded, with landmarks used from the first second on."""
    sizes, decode = [], via_ffmpeg.PacketDecoder.decode

    def counting(self, packets):
        sizes.append(len(packets))
        return decode(self, packets)

    monkeypatch.setattr(via_ffmpeg.PacketDecoder, "decode", counting)
    monkeypatch.setattr(seeking, "NEAR", 1.0)
    return sizes


@pytest.mark.parametrize("kind", LONG)
def test_a_cut_equals_that_stretch_of_the_whole_file(tmp_path, capfd, decoded, kind):
    path, chance = saved(tmp_path, LONG[kind]()), random.Random(0)
    spans = [(start, start + chance.uniform(0.1, 2)) for start in (chance.uniform(0, 18) for _ in range(12))]
    cuts = {span: read_audio(Clip(path, *span)) for span in [*spans, (17.3, None), (19.5, 20.5)]}
    whole = read_audio(Clip(path))
    for (start, end), cut in cuts.items():
        stretch = whole[round(start * RATE) : end and round(end * RATE)]
        np.testing.assert_allclose(cut, stretch, atol=5e-3 if kind == "video" else 2e-5)  # AAC draws noise at random
    with pytest.raises(AudioError, match=r"it lasts 20\.\d\d s"):
        read_audio(Clip(path, 25, 26))
    assert capfd.readouterr().err == ""


def test_a_cut_costs_the_same_wherever_it_lies(tmp_path, decoded):
    path = saved(tmp_path, encoded("mp3", warble(120), RATE))
    packets = 120 * RATE // 576
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read_audio, [Clip(path, start, start + 1) for start in range(100, 108)]))
    assert packets < sum(decoded) < 2 * packets  # one pass for all the threads
    for start in (10, 110):
        decoded.clear()
        read_stretch(path, start * RATE, RATE)
        assert sum(decoded) <= 4 * via_ffmpeg.GROUP_PACKETS


def test_landmarks_that_are_damaged_or_stale_change_no_sample(tmp_path, decoded):
    path = saved(tmp_path, encoded("mp3", warble(20), RATE))
    before = read_audio(Clip(path, 15, 16))
    seeking._cache_file(path).write_bytes(b"damaged")
    assert np.array_equal(read_audio(Clip(path, 15, 16)), before)
    status = path.stat()
    path.write_bytes(encoded("mp3", warble(20, start=40) / 2, RATE))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert np.array_equal(read_audio(Clip(path, 15, 16)), read_audio(Clip(path))[15 * RATE : 16 * RATE])


def test_a_file_replaced_by_one_of_its_size_and_date_gets_landmarks_of_its_own(tmp_path, decoded):
    first, second = (encoded("mp3", warble(20, start=start) / level, RATE) for start, level in ((0, 1), (40, 2)))
    size = max(len(first), len(second))
    path = saved(tmp_path, first.ljust(size, b"\0"))
    read_audio(Clip(path, 15, 16))
    status = path.stat()
    path.write_bytes(second.ljust(size, b"\0"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    read_audio(Clip(path, 15, 16))
    decoded.clear()
    read_audio(Clip(path, 15, 16))
    assert sum(decoded) <= 4 * via_ffmpeg.GROUP_PACKETS


@pytest.mark.parametrize("kind", ["mp3", "m4a", "webm", "wav", "flac"])
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path, capfd, decoded, kind):
    chance, content = random.Random(0), encoded(kind, warble(6), RATE)
    for _ in range(25):
        mangled = bytearray(content)
        place = chance.choice([chance.randrange(100), chance.randrange(len(content)), -chance.randrange(1, 999)])
        mangled[place : place + chance.randint(0, 8)] = chance.randbytes(chance.choice([1, 4, 300]))
        try:
            assert np.isfinite(read_audio(Clip(saved(tmp_path, mangled), chance.choice([None, 5.0])))).all()
        except AudioError as error:
            assert "a.bin" in str(error)
    assert capfd.readouterr().err == ""


def test_no_file_of_a_folder_is_passed_over_silently(tmp_path, capsys):
    names = ["a.m4a", "b.WEBM", "c.mp4", "c.wav", "d.mov", "notes.txt", "e.xyz", "f.xyz", "recording"]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in audio_files(tmp_path)] == ["a.m4a", "b.WEBM", "c.wav", "d.mov"]
    said = capsys.readouterr().err
    assert all(part in said for part in ["5 file(s)", "2 .xyz (e.xyz)", "notes.txt", "(c.mp4)", "(recording)"])


def test_a_corpus_that_ships_video_beside_its_audio_is_read_from_the_audio(tmp_path):
    files = [tmp_path / name for name in ("video/a.mp4", "audio/A.wav", "video/b.mp4")]
    assert audio_only(files) == files[1:]


def test_wav_and_csv_need_neither_ffmpeg_nor_pandas(tmp_path):
    saved(tmp_path, written(warble(1)), "a.wav")
    table = saved(tmp_path, b"path,speaker,label\na.wav,1,x", "t.csv")
    program = (
        "import pathlib, sys, ressenti.cli.main, ressenti.tasks.tables;"
        "from ressenti.audio.decoding import read_audio; from ressenti.corpora.tables.clips import read_table;"
        "read_audio(read_table(pathlib.Path(sys.argv[1]))[0].clip); print({'av', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, table], text=True) == "set()\n"
