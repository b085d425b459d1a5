# What one person is doing, how far along they are and what comes next.

uint32 actor_id
Box box

string IDLE=none
string action                 # IDLE when the person does nothing that the model knows.
uint32 action_id              # New for each action performed; 0 when idle.
float32 confidence            # The probability of action.

float32 progress              # From 0 to 1. It never falls within one action_id.
float32 progress_spread       # The standard deviation of its error.

uint8 PHASE_NONE=0
uint8 PHASE_TELIC=1           # Heads for a goal, as reaching does.
uint8 PHASE_ATELIC=2          # Could go on for any time, as shaking does.
string phase
uint8 phase_kind

string[] passed               # The events so far, from start on.
Forecast[] upcoming           # The events to come, in order, up to end.

uint8 TARGET_NOBODY=0
uint8 TARGET_ROBOT=1
uint8 TARGET_ACTOR=2
uint8 target                  # At whom the action is aimed.
uint32 target_id              # The other actor under TARGET_ACTOR, otherwise 0.

uint8 HAND_UNKNOWN=0
uint8 HAND_LEFT=1
uint8 HAND_RIGHT=2
uint8 HAND_BOTH=3
uint8 hand                    # The acting hand, as the person would name it.

Location position             # The middle of the hips.
Location hand_position
Location contact_position     # Where contact is expected.

Candidate[] candidates        # While idle: the likely actions, the likeliest first. If that one has a
                              # contact, the hand and its places are given for it.
