# "Unsupervised expectation learning for multisensory binding": video and sound, bound at 20 frames a second.
# Fit the two autoencoders first, with `multimodal-perception train`.
senses:
  vision:
    kind: vision
    mode: frame
    size: 128
    encoder: autoencoder
  audio:
    kind: audio
    window: 0.05
    hop: 0.0125
    mels: 80
    max_frequency: 7600
    steps: 4
    fit: stream
    encoder: autoencoder
episodes:
  trigger: frames
  period: 0.05
binder: gwr
