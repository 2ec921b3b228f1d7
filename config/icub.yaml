# The whiteboard lesson on a real iCub, through the YARP bridge.
extends: whiteboard
senses:
  joints:
    port: /icub/right_arm/stateExt:o
  vision:
    port: /icub/cam/left
  audio:
    port: /microphone/audio:o
