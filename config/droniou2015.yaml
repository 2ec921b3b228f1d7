# The preprocessing, network and schedule of Droniou, Ivaldi and Sigaud (2015).
# The board must be in the lower half of the view, with green digits under 50 pixels high at 320x240.
senses:
  joints:
    kind: joints
    names: [r_shoulder_pitch, r_shoulder_roll, r_shoulder_yaw, r_elbow, r_wrist_prosup, r_wrist_pitch]
    steps: 100
    placed: false
  vision:
    kind: vision
    mode: droniou2015
    size: 20
  audio:
    kind: audio
    window: 0.042
    hop: 0.021
    mels: 10
    steps: 62
    fit: pad
binder: gated
descriptors: false
gated:
  units: sigmoid
  optimiser: momentum
  rate: 0.001
  bias_rate: 0.0001
  start: random
  sense_dropout: 0
  stages: [3000, 3000, 4000]
  gather: 700
  steps: 100
