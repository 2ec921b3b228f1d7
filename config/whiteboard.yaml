# An iCub writes on a whiteboard with its right arm, watches the ink and hears the word.
senses:
  joints:
    kind: joints
  vision:
    kind: vision
    mode: whiteboard
  audio:
    kind: audio
