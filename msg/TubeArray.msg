# Everyone who is followed in one image. It is published even when that is nobody.

std_msgs/Header header              # The image's, unchanged.
builtin_interfaces/Time received    # When tube_node got the image. It stands in for a zero stamp.
uint64 epoch                        # Changes when the clock jumps or tube_node restarts.

uint32 width                        # Of the upright image.
uint32 height
uint16 rotation                     # Degrees clockwise by which the image was turned upright.
float64[9] camera_matrix            # Of the upright image, row by row. All zero when unknown.

Tube[] actors
uint32 unfollowed                   # People who were seen but left out by max_actors.
Feature[] features                  # Vectors that describe the whole image.
