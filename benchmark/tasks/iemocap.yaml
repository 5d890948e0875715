title: IEMOCAP
corpus: iemocap
kind: categorical
classes: [anger, happiness, neutral, sadness]
merge: {excitement: happiness}
# Both actors of a session are audible in its recordings, so whole sessions are held out.
folds: [[session1], [session2], [session3], [session4], [session5]]
published: {dev: [session4], test: [session5]}
