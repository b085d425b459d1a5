# What everyone in one image is doing. It is published even when nobody is in view.

std_msgs/Header header              # The image's, unchanged.
builtin_interfaces/Time received    # As in TubeArray.
uint64 epoch                        # As in TubeArray.

ActorProgress[] actors
