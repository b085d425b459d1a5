# A point in metres in the camera's optical frame. Ignore it while source is SOURCE_NONE.

uint8 SOURCE_NONE=0
uint8 SOURCE_BODY_SIZE=1
uint8 SOURCE_DEPTH=2
uint8 source                  # What the distance was taken from.

geometry_msgs/Point point
float32[9] covariance         # Of point, row by row, in square metres.
