"""Thin ROS 2 shells. Only this package imports rclpy and the generated messages."""
