# The actions of the shipped progress model: events, with a phase between each two.
handshake: [start, reaching: telic, contact, shaking: atelic, release, retracting: telic, end]
hug: [start, hugging: telic, end]
kick: [start, kicking: telic, end]
point: [start, pointing: telic, end]
punch: [start, punching: telic, end]
push: [start, pushing: telic, end]
