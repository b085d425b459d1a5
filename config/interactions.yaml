# The actions of the shipped progress model: events, with a phase between each two.
handshake: [start, reaching: telic, contact, shaking: atelic, release, retracting: telic, end]
hug: [start, hugging: telic, end]
kick: [start, kicking: telic, end]
point: [start, pointing: telic, end]
punch: [start, punching: telic, end]
push: [start, pushing: telic, end]
high_five: [start, raising: telic, contact, lowering: telic, end]
hand_over: [start, offering: telic, contact, retracting: telic, end]

# These are brief and move no arm, so they may start on less evidence.
wave: {sequence: [start, waving: atelic, end], leniency: 2}
sit_down: {sequence: [start, sitting_down: telic, end], aimed: false, leniency: 2}
stand_up: {sequence: [start, standing_up: telic, end], aimed: false, leniency: 2}
pick_up: {sequence: [start, picking_up: telic, end], aimed: false, leniency: 2}
