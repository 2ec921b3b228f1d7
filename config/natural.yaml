# Everyday things and their sounds, through pretrained encoders. Needs the `pretrained` extra.
senses:
  vision:
    kind: vision
    mode: frame
    size: 126
    encoder: facebook/dinov2-small
  audio:
    kind: audio
    window: 0.025
    mels: 80
    max_frequency: 8000
    range: 70
    steps: 400
    fit: pad
    encoder: openai/whisper-tiny
