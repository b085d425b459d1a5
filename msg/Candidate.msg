# An action that someone may have begun. The other fields are as in ActorProgress.

string action
float32 probability           # Calibrated as confidence is.
Forecast[] upcoming
uint8 target
uint32 target_id
