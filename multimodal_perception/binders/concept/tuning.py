"""The concept binder's parameters. They were chosen on the training parts of the benchmarks' data."""

# Kernel ridge regression (regression.py, recognition.py).
RIDGE = 0.1
NEIGHBOURS = 96  # The remembered episodes that one sense compares a new one with; at most a quarter from one concept.
FIRST_SCORE = 0.4  # The score that a concept of one episode is expected to give its next.

# Support is a score over the concept's usual score: about 1 for its episodes, and 0 for unrelated ones.
STAY = 0.3  # A member needs this much from each of two witnesses.
ENOUGH = 0.4  # With less, a lone sense says "unknown".
JOIN = 0.7  # A newcomer needs this much on average. An episode is new if two witnesses give every concept less.
CHANCE_FIT = 0.75  # Of n senses, one must give 1 - (1 - ENOUGH) / n to this power.

# Confidence (recognition.py).
SHARPNESS = 16.0  # The inverse temperature that turns scores into an opinion.
DOUBT = 0.003  # The probability that a sense is plainly wrong.
DISTANCE_COST = 3.0  # A sense's fit is its score, less this times how unusually far the nearest episode is.
KNOWN_ODDS = 3.5  # The prior log odds that an episode is of some known concept.
KNOWN_FIT, KNOWN_SLOPE, KNOWN_LIMIT = 0.74, 30.0, 1.5  # Each sense adds slope * (fit - this), and at least -limit.
UNTESTED = 0.85  # The probability that a concept is one thing, while it is too small to be tested for a split.

# Grouping (grouping.py, significance.py).
REGION = 170  # The episodes that are regrouped around one that fits no concept.
SETTLED = 12  # A smaller concept is regrouped freely. A larger one changes only by a split or a merge.
RESOLUTION = 2.5  # Groups join while their mean edge is this many times that of the whole graph.
CONFUSED = 0.2  # Two groups that give each other this much score must pass the test of a boundary.
TIGHT = 0.95  # A concept's episodes are at most this far apart, as a share of their distance to others.
FALSE_ALARMS = 0.5  # With n unexplained episodes, chance makes about this / n concepts of them.
DEPENDENT = 4.5  # The standard deviations by which two senses must agree more than chance.

# Boundaries (boundaries.py).
STABLE, STABLE_FOR_TWINS = 0.45, 0.91  # The correlation that a boundary must keep as the senses teach it in turn.
LUCK = 1.6  # The standard errors by which a new boundary must exceed that.
PLAIN_MARGIN = 0.6  # The further margin that two concepts need when the senses, over both, seem independent.

# Senses (metric.py).
TWINS, MORE_ALIKE = 0.4, 0.25  # Twins correlate this much within concepts, or this much more than another pair.

# Memory (memory.py).
REPEAT = 0.08  # An episode this near a remembered one, as a share of the usual distance, is a repeat.
FEWEST, MOST = 16, 200  # A concept may keep at least, and at most, this many episodes.
KEEP=0.3
H=-0.5
LOOKS=50
TIGHT_IF_VARIED=0.7
