# The room on a real iCub, through the YARP bridge.
extends: room
senses:
  vision:
    port: /icub/cam/left
  audio:
    port: /microphone/audio:o
