# When an event will come, on the clock that stamped the image.

string event
builtin_interfaces/Time expected
builtin_interfaces/Time earliest    # From earliest to latest is meant to hold 80% of outcomes.
builtin_interfaces/Time latest
