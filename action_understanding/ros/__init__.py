"""The ROS 2 nodes, and the client for behaviours (`action_understanding.ros.client`)."""
