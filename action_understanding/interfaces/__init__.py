"""Records as messages and back, for the nodes and for bags alike. Nothing here needs ROS."""
