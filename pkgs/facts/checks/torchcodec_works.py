"""Run in every build: torchcodec imports even when it fits no FFmpeg that is there."""

import wave

from torchcodec.decoders import AudioDecoder

with wave.open("half.wav", "wb") as sound:
    sound.setparams((1, 2, 8000, 0, "NONE", ""))
    sound.writeframes(b"\x00\x40" * 800)
assert AudioDecoder("half.wav").get_all_samples().data.tolist() == [[0.5] * 800]
