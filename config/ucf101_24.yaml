# The phases of UCF101-24's actions, from table 2 of "Am I Done? Predicting Action Progress in
# Videos" (Becattini et al.). Telic or atelic is model-labelled, by that paper's test: if someone
# is interrupted while doing it, have they done it? If so, the phase is atelic.
# The event times are not public, so these need a label table of your own.
basketball: [start, rising_ball: telic, shoot_ball, lowering_hands: telic, end]
basketball_dunk: [start, jumping: telic, dunk, landing: telic, end]
biking: [start, cycling: atelic, end]
cliff_diving: [start, waiting: atelic, start_jump, diving: telic, land_in_water, swimming: atelic, end]
cricket_bowling:
  [start, running: atelic, start_charge, charging_shot: telic, shoot_ball, stop_running: telic, end]
diving:
  [start, approaching: telic, start_jump, jumping: telic, dive, somersaulting: telic, stretch_body,
   falling: telic, land_in_water, swimming: atelic, end]
fencing: [start, fencing: atelic, end]
floor_gymnastics:
  [start, standing_before: atelic, start_running, running: atelic, jump, somersaulting: atelic, land,
   rising_arms: telic, arms_up, standing_after: atelic, end]
golf_swing:
  [start, standing: atelic, start_charge, charging: telic, max_charge, shooting: telic, hit_ball,
   rising_club: telic, top_elevation, waiting: atelic, end]
horse_riding: [start, riding: atelic, end]
ice_dancing: [start, dancing: atelic, end]
long_jump: [start, running: atelic, jump, jumping: telic, land, standing_up: telic, end]
pole_vault:
  [start, running: atelic, pole_down, jumping: telic, over_bar, falling: telic, end_jump,
   standing_up: telic, end]
rope_climbing: [start, climbing: atelic, end]
salsa_spin: [start, dancing: atelic, end]
skate_boarding: [start, skateboarding: atelic, end]
skiing: [start, skiing: atelic, end]
skijet: [start, skijet: atelic, end]
soccer_juggling: [start, juggling: atelic, end]
surfing: [start, surfing: atelic, end]
tennis_swing:
  [start, opening: telic, open, hitting_ball: telic, hit_ball, closing: telic, closed,
   moving: atelic, end]
trampoline_jumping: [start, jumping: atelic, end]
volleyball_spiking:
  [start, running: atelic, start_jump, jumping: telic, hit_ball, landing: telic, land,
   moving: atelic, end]
walking_with_dog: [start, walking: atelic, end]
