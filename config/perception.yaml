# Every parameter at its default. Copy this file, and pass the copy as params_file:=.
# The names match in any namespace, so several cameras can share one file.
# Written by `make parameters`.

/**/tube_node:
  ros__parameters:
    # Where the networks run: auto, cpu, cuda or cuda:N.
    device: "auto"
    # The person detector: a Hugging Face hub id or a folder, prepared by `setup`.
    detector: "facebook/detr-resnet-50"
    # Named vectors to compute beyond the pose and the hands: appearance, attention, expression,
    # facial_actions, gaze, holding, looks, scene.
    features: [""]
    # The detector score needed to start a track. From 0.05 to 1.0.
    detection_threshold: 0.85
    # Most seconds between detections while something is unexplained. In a calm scene the wait grows
    # to four times this, and in an empty one to sixteen. From 0.0 to 60.0.
    detection_interval: 1.0
    # Seconds after its frame at which a detection is merged, or as soon as it is ready. From 0.0 to
    # 2.0.
    detection_delay: 0.06
    # Least seconds between poses of one person. Someone who is far and still is measured less
    # often. 0 measures everyone in every frame. From 0.0 to 0.5.
    pose_interval: 0.03
    # Seconds for which someone out of sight keeps their id. From 0.0 to 30.0.
    occlusion_time: 2.0
    # The most people followed at once; the nearest are kept. From 1 to 64.
    max_actors: 8
    # Of the image subscription: reliable, best_effort, or auto, which is reliable whenever every
    # publisher is.
    reliability: "auto"
    # Degrees clockwise that turn the camera's picture upright: 0, 90, 180 or 270. From 0 to 270.
    rotation: 0
    # The CameraInfo topic, for positions in metres. By default the one beside the image.
    camera_info: ""
    # Which part of the calibration holds: P for rectified, K and its distortion for raw, or auto,
    # which is rectified if the topic's name has the word rect.
    image_kind: "auto"
    # A 16UC1, 32FC1 or compressedDepth topic, aligned to the image, for exact distances.
    depth: ""
    # A vision_msgs/Detection2DArray topic to find people by, in place of `detector`.
    detections: ""
    # The values of `class_id` that mean a person on that topic.
    person_classes: ["person", "0"]
    # The `model` of progress_node, whose features are computed. The launch file copies it.
    progress_model: "interactions"
    # The same for the `model` of intent_node.
    intent_model: "engage"
    # The same for the `cues` of intent_node.
    cues: ["gaze", "attention", "scene"]
    # Configure and activate at once. Turn it off under a lifecycle manager.
    autostart: true
    # Seconds of wall time without usable input, after which the input counts as stopped. From 0.05
    # to 600.0.
    input_timeout: 1.0

/**/progress_node:
  ros__parameters:
    # A shipped progress model's name, or a model file.
    model: "interactions"
    # The `confidence` at which an action starts. Higher is later, with fewer false starts. 0 uses
    # the value that was fitted for each action. From 0.0 to 1.0.
    start_threshold: 0.0
    # The actions to publish, or all. With none, those that the model has on.
    actions: [""]
    # Configure and activate at once. Turn it off under a lifecycle manager.
    autostart: true
    # Seconds of wall time without usable input, after which the input counts as stopped. From 0.05
    # to 600.0.
    input_timeout: 1.0

/**/intent_node:
  ros__parameters:
    # A shipped intent model's name, or a model file.
    model: "engage"
    # The cues to use beside motion, of those that the model has: gaze, attention, emotion, scene.
    # The others are not computed.
    cues: ["gaze", "attention", "scene"]
    # The `hidden` plus `overt` that turns `engaging` on. It goes off below two thirds of it. From
    # 0.05 to 1.0.
    engaging_threshold: 0.6
    # Configure and activate at once. Turn it off under a lifecycle manager.
    autostart: true
    # Seconds of wall time without usable input, after which the input counts as stopped. From 0.05
    # to 600.0.
    input_timeout: 1.0

/**/source_node:
  ros__parameters:
    # The video or bag to play, or a webcam's number.
    source: ""
    # The image topic to play, when a bag has several.
    topic: ""
    # Playing speed; 1 is the recorded pace. Stamps keep their spacing. From 0.01 to 100.0.
    rate: 1.0
    # Start again at the end, with the same stamps.
    loop: false
    # The frame of a video's images. A bag keeps its own.
    frame_id: "camera"
    # Topics that must have a publisher before playing starts.
    wait_for: ["action_progress", "hidden_intent"]
