# The intent of everyone in one image. It is published even when nobody is in view.

std_msgs/Header header              # The image's, unchanged.
builtin_interfaces/Time received    # As in TubeArray.
uint64 epoch                        # As in TubeArray.

string act                          # What the model looks out for, such as engage.
ActorIntent[] actors
