# How much one cue counted in an intent estimate. A missing cue has weight 0.

string cue
float32 weight
