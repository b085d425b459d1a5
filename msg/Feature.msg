# A vector that is known by its name, so that a new cue needs no new message type.

string name
float32[] values
