# One person in one image.

uint32 actor_id               # Never 0. It means the same person only within one epoch.
Box box
float32[51] keypoints         # 17 rows in COCO order: x and y in pixels, confidence from 0 to 1.
float32[51] pose_3d           # 17 rows: metres from the middle of the hips, along the optical axes.
float32 pose_age              # Seconds since the pose was measured.
Location position             # The middle of the hips.
Feature[] features
