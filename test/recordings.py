"""Small videos and bags for tests, written with PyAV and rosbags alone."""

from fractions import Fraction

import av
import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS2 = get_typestore(Stores.ROS2_HUMBLE)
ROS1 = get_typestore(Stores.ROS1_NOETIC)
EPOCH = 1_700_000_000


def pictures(count, width=64, height=48):
    """Noise, which no two frames share and no compressor shrinks."""
    return list(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))


def write_video(path, images, stamps=None, codec="ffv1", pixels="bgr0", rotation=0, **options):
    """Write a video, lossless by default, at 25 frames a second unless given stamps."""
    stamps = stamps or [index / 25 for index in range(len(images))]
    unit = Fraction(1, 25 if path.suffix == ".avi" else 1000)
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, rate=25)
        context = stream.codec_context
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt = pixels
        context.time_base = unit
        if rotation:
            stream.set_display_rotation(rotation)
        for image, stamp in zip(images, stamps, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = round(stamp / unit), unit
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def header(stamp, types=ROS2):
    microseconds = round(stamp * 1e6)
    time = types.types["builtin_interfaces/msg/Time"](
        microseconds // 10**6, microseconds % 10**6 * 1000
    )
    sequence = {"seq": 0} if types is ROS1 else {}
    return types.types["std_msgs/msg/Header"](stamp=time, frame_id="camera", **sequence)


def raw(image, stamp, encoding="bgr8", types=ROS2):
    height, width = image.shape[:2]
    data = image.reshape(-1).view(np.uint8)
    return types.types["sensor_msgs/msg/Image"](
        header(stamp, types), height, width, encoding, 0, image[0].nbytes, data
    )


def png(image, stamp):
    data = cv2.imencode(".png", image)[1].reshape(-1)
    return ROS2.types["sensor_msgs/msg/CompressedImage"](header(stamp), "png", data)


def camera(images, topic="/camera/image_raw", start=EPOCH, types=ROS2):
    """Rows for `write_bag`: 25 frames a second, each received 30 ms after its stamp."""
    return [
        (topic, start + index / 25 + 0.03, raw(image, start + index / 25, types=types))
        for index, image in enumerate(images)
    ]


def write_bag(path, rows, storage="mcap", compression=None, types=ROS2):
    """Write rows of topic, time of receipt and message. A `.bag` path gives a ROS 1 bag."""
    if path.suffix == ".bag":
        writer, serialise = rosbag1.Writer(path), types.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer, serialise = (
            rosbag2.Writer(path, version=9, storage_plugin=plugin),
            types.serialize_cdr,
        )
        if compression:
            mode = rosbag2.CompressionMode[compression.upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, received, message in sorted(rows, key=lambda row: row[1]):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message.__msgtype__, typestore=types
                )
            data = (
                message if isinstance(message, bytes) else serialise(message, message.__msgtype__)
            )
            writer.write(connections[topic], round(received * 1e6) * 1000, data)
    return path


def cut(path, fraction):
    """Keep only the first part of a file, as a power loss would."""
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * fraction)])
