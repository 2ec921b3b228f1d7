"""Remake the simulator's synthetic voices with espeak-ng: a file for each voice, and a second for each word."""

import io
import subprocess

import librosa
import numpy as np
import soundfile

from multimodal_perception.simulation.room.voices import FILLERS, NOUNS, ROOM_VOICE_FOLDER
from multimodal_perception.simulation.synthetic import VOICE_FOLDER, VOICE_RATE, WORDS

# espeak-ng's voice, words a minute and pitch.
VOICES = [
    ("en-us+m1", 150, 45), ("en-us+f2", 165, 60), ("en-us+m3", 180, 35), ("en-us+f4", 140, 70),
    ("en-gb+m2", 160, 50), ("en-gb+f1", 150, 65), ("en-gb-scotland+m4", 170, 40), ("en-gb-x-rp+f3", 155, 55),
    ("en-029+m5", 145, 45), ("en-gb-x-gbclan+m6", 175, 55),
]  # fmt: skip


def say(word: str, voice: str, speed: int, pitch: int) -> np.ndarray:
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(speed), "-p", str(pitch), word]
    samples, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return librosa.util.fix_length(librosa.resample(samples, orig_sr=rate, target_sr=VOICE_RATE), size=VOICE_RATE)


for folder, words in ((VOICE_FOLDER, WORDS), (ROOM_VOICE_FOLDER, NOUNS + FILLERS)):
    folder.mkdir(exist_ok=True)
    for voice in VOICES:
        path = folder / (voice[0].replace("+", "-") + ".ogg")
        soundfile.write(path, np.concatenate([say(word, *voice) for word in words]), VOICE_RATE)
