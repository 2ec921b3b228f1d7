# An iCub in your own Gazebo, through ros_gz_bridge. It has no microphone: publish `audio` yourself.
extends: whiteboard
senses:
  joints:
    topic: /joint_states
  vision:
    topic: /eye
