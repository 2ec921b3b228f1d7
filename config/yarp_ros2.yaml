# An iCub that publishes ROS topics itself, through yarp-devices-ros2. No bridge is needed.
extends: whiteboard
senses:
  joints:
    topic: /joint_states
  vision:
    topic: /icub/left/cam
  audio:
    topic: /sound_array
    # That topic states neither. These are the defaults of YARP's recorder, and `check` tells if they are wrong.
    pcm_rate: 44100
    pcm_channels: 2
