# The actions that recipes/interactions teaches: events, with a phase between each two.
handshake: [start, reaching: telic, offered, waiting: atelic, contact, shaking: atelic, release, retracting: telic, end]
high_five: [start, raising: telic, offered, waiting: atelic, contact, lowering: telic, end]
hand_over: [start, offering: telic, offered, waiting: atelic, contact, retracting: telic, end]

wave: [start, waving: atelic, end]
stop: [start, signalling: atelic, end]
beckon: [start, beckoning: atelic, end]
point: [start, pointing: telic, end]

hug: [start, hugging: telic, end]
kick: [start, kicking: telic, end]
punch: [start, punching: telic, end]
push: [start, pushing: telic, end]

sit_down: {sequence: [start, sitting_down: telic, end], aimed: false}
stand_up: {sequence: [start, standing_up: telic, end], aimed: false}
pick_up: {sequence: [start, picking_up: telic, end], aimed: false}
