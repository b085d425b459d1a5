# A moment in an action. Each action_id gives START, its own events, then END or ABORTED, once.

std_msgs/Header header              # Of the image that showed it, or the last one before a silence.
builtin_interfaces/Time received    # As in TubeArray.
uint64 epoch                        # The epoch in which the action started.

string START=start
string END=end
string ABORTED=aborted
string name
builtin_interfaces/Time stamp       # When it happened, on the clock that stamped the image.

uint32 actor_id
uint32 action_id
string action
uint8 target                        # One of ActorProgress.TARGET_*, as last known.
uint32 target_id
