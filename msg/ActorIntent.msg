# Whether one person is about to perform the model's act. The three probabilities sum to 1.

uint32 actor_id
bool valid                    # False until there is enough to go on. Ignore the rest until then.
float32 normal                # No sign of the act.
float32 hidden                # The act is coming.
float32 overt                 # The act is under way.
bool engaging                 # A steady yes or no on hidden plus overt, for planners.
CueWeight[] cue_weights
