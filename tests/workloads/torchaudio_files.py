"""Save and load sound, through FFmpeg."""

import mapped
import torch
import torchaudio

tone = torch.sin(torch.arange(16000) * 2 * torch.pi * 440 / 16000)[None] / 2
for name in ("tone.wav", "tone.flac", "tone.mp3"):
    torchaudio.save(name, tone, 16000)
    samples, rate = torchaudio.load(name)
    pitch = torch.fft.rfft(samples[0]).abs().argmax() * rate / samples.shape[1]
    assert rate == 16000 and abs(pitch - 440) < 2, (name, pitch)
mapped.assert_all_in_store()
