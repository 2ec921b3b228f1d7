# People hold things up in a cluttered room, and talk about them in sentences. Needs the `pretrained` extra.
senses:
  vision:
    kind: vision
    mode: things
    size: 64
    encoder: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
  audio:
    kind: audio
    window: 0.025
    mels: 80
    max_frequency: 8000
    range: 70
    steps: 48
    fit: words
    threshold: 1.75
    encoder: openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af
episodes:
  lead: audio
  gap: 0
