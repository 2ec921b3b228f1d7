# An iCub in your own Gazebo, through gz-sim-yarp-plugins and the bridge. It has no microphone: publish `audio` yourself.
extends: whiteboard
senses:
  joints:
    port: /icubSim/right_arm/stateExt:o
  vision:
    port: /icubSim/cam/left/rgbImage:o
  audio:
    port: ""
