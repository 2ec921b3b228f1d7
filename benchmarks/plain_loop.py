"""The baseline for `replay`: deserialise every message of a bag with rosbags, and decode its images."""

import sys
from pathlib import Path

import cv2
from rosbags.highlevel import AnyReader

with AnyReader([Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        message = reader.deserialize(data, connection.msgtype)
        if connection.msgtype == "sensor_msgs/msg/Image":
            message.data.reshape(message.height, message.width, 3)
        elif connection.msgtype == "sensor_msgs/msg/CompressedImage":
            cv2.imdecode(message.data, cv2.IMREAD_COLOR)
