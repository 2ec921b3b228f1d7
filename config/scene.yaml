# Things are shown to a camera and named, or make their own sound.
senses:
  vision:
    kind: vision
    mode: frame
  audio:
    kind: audio
