rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 300000000
  files:
  - duration:
      nanoseconds: 300000000
    message_count: 30
    path: bag-0.1.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 30
  relative_file_paths:
  - bag-0.1.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 10
    topic_metadata:
      name: /action_tubes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: action_understanding/msg/TubeArray
      type_description_hash: 
        RIHS01_83c18d1acfd7536e4096fcbe6c8d807a6bb7c7c0c0e5b5322e1e04e2f57de481
  - message_count: 0
    topic_metadata:
      name: /action_events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: action_understanding/msg/ActionEvent
      type_description_hash: 
        RIHS01_b785e43f0a3cc5f2ae994a9c28b6bf0fbf5fa753c63741c6c77ad535beaa4356
  - message_count: 10
    topic_metadata:
      name: /action_progress
      offered_qos_profiles: ''
      serialization_format: cdr
      type: action_understanding/msg/ActionProgressArray
      type_description_hash: 
        RIHS01_371cf3d845c9d349eb96573f58c34d925d9ddf9c86d715e051a59efe28b3c0f6
  - message_count: 10
    topic_metadata:
      name: /hidden_intent
      offered_qos_profiles: ''
      serialization_format: cdr
      type: action_understanding/msg/HiddenIntentArray
      type_description_hash: 
        RIHS01_d3a72ee32bb8211df5a56614cee29b154650ce7f1896c1da9ccabe3123ff5f01
  version: 8
