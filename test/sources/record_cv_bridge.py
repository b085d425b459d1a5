"""Writes cv_bridge.json: random images, and what cv_bridge makes of them as bgr8.

Run it with the system's Python, after `apt install python3-cv-bridge python3-sensor-msgs`.
"""

import json
import random
from pathlib import Path

from cv_bridge import CvBridge
from sensor_msgs.msg import Image

WIDTH, HEIGHT = 6, 4
BYTES_A_PIXEL = {"mono8": 1, "mono16": 2, "yuv422": 2, "rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4}
BYTES_A_PIXEL |= {f"bayer_{pattern}8": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}


def record(encoding, is_bigendian):
    step = WIDTH * BYTES_A_PIXEL[encoding]
    data = random.Random(encoding).randbytes(step * HEIGHT)
    fields = {"width": WIDTH, "height": HEIGHT, "step": step}
    fields |= {"encoding": encoding, "is_bigendian": is_bigendian}
    picture = CvBridge().imgmsg_to_cv2(Image(data=data, **fields), "bgr8")
    return {**fields, "data": data.hex(), "bgr8": picture.tobytes().hex()}


if __name__ == "__main__":
    records = [record(encoding, 0) for encoding in BYTES_A_PIXEL] + [record("mono16", 1)]
    text = ",\n".join(map(json.dumps, records))
    Path(__file__).with_name("cv_bridge.json").write_text(f"[\n{text}\n]\n")
