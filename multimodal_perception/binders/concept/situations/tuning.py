"""The parameters of cross-situational learning. They were chosen on the `fit` and `check` parts of the room's data."""

# The space of a sense's parts (space.py), as its dimensions and its shrinkage.
THINGS, WORDS = (512, 10.0), (192, 0.7)
ATTENTION = 0.5  # A thing counts by its salience, over that of the most salient one, to this power.
ASIDE = 0.5  # And by this, if its sentence has described another.
WHOLE = 4.0  # Of the regions that fit a concept nearly best, this times the salience favours a whole thing.

# Detectors (detector.py, search.py).
SHARPNESS, RIDGE = 2.0, 0.2
FIRST_SCORE, FULL_SCORE = 0.4, 0.7  # What a concept of one part, and a clear one of many, is expected to give its next.
POSITIVES, HARD, EASY, AROUND = 60, 80, 80, 24  # The most examples of each kind that a detector keeps.
SHORTLIST = 3  # The parts of each situation that a detector is run on while it learns.
ALIKE, CLEAR = 0.4, 0.6  # A thing, or a word, with more support is no negative unless something speaks against it.

# Alignment (alignment.py, significance.py). Support is about 1 for a concept's own parts, and 0 for unrelated ones.
STAY, JOIN = 0.2, 0.45  # A member needs the first from each of two senses, and the second as their geometric mean.
NEARLY = 0.85  # A concept takes in more members as long as it keeps this share of its evidence.
MIXED = 4.0  # The standard deviations of dependence between two senses (HSIC) at which a concept is two.

# Births and deaths (learner.py, kinship.py).
EXPLAINED = 0.8  # A part that is bound more weakly may be of something new.
COMMON = 0.15  # A concept in more of the situations than this may be a hand, which explains none of them.
SEEDS, ROUNDS = 3, 6
FELLOWS, WIDE = 3, 24  # The most earlier situations in a seed: of a new thing, and of a further word for a known one.
FEWEST = 5
BIRTH, DEATH = 14.0, 8.0  # -ln of the probability that two senses agree so well by chance.
FURTHER_BIRTH = 2 * BIRTH  # For a word that is said beside other names for its things.
# Two concepts are one if some sense tells them apart worse than the first (as an AUROC), and all than the second.
SAME, SIMILAR = 0.7, 0.9
SYNONYMS = 0.6  # Or if sight alone tells them apart worse than this.
COINCIDENT = 0.5  # Or if they share more than this of all their situations.
FURTHER = 4  # One explained situation in this many is searched for a further word.

# Broad concepts (breadth.py).
SPREAD = 0.6  # The share of a kind's things that are taken for narrower concepts.
SHARED = 3  # The sentences that must give both a quality and a thing's name.

# Recognition (recognition.py, binder.py). Scores are about 1 for a clear concept's parts.
FOOLED = 0.5  # What the third most convincing other word may score, at no cost to a word.
SEEN, HEARD = 0.58, 0.78  # What a thing, or a word, needs by itself.
GLIMPSED, OVERHEARD, TOGETHER = 0.2, 0.35, 0.45  # What each needs beside the other, and their geometric mean.
ALSO = 0.45  # What a broad concept needs of a thing that has been found.
QUALIFIES = 0.55  # What a word needs to choose between things.
SOMETHING = 0.3  # The salience of a thing that is worth a box even if it is unknown.
FAR_MORE = 0.17  # An unknown thing comes first if it is this much more salient than every known one.
# Each sense adds slope * (its score - the next best) - doubt to the log odds. They are from a logistic regression.
SLOPE, DOUBT = 3.5, 0.1
