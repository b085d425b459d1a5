# A rectangle in pixels of the upright image, from its top left to its bottom right corner.

float32 x1
float32 y1
float32 x2
float32 y2
