# The room, and what the right arm does while it is talked about.
extends: room
senses:
  joints:
    kind: joints
    trim_reach: false
