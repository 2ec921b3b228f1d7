"""The concept binder's parameters. They were chosen on the training parts of the benchmarks' data."""

# Kernel ridge regression (regression.py, recognition.py).
RIDGE = 0.1
NEIGHBOURS = 96  # The remembered episodes that one sense compares a new one with; at most a quarter from one concept.
FIRST_SCORE = 0.4  # The score that a concept of one episode is expected to give its next.

# Support is a score over the concept's usual score: about 1 for its episodes, and 0 for unrelated ones.
STAY = 0.3  # A member needs this much from each of two witnesses.
ENOUGH = 0.4  # With less, a lone sense says "unknown".
AGREED = 0.55  # This much from two senses is enough to recognise an episode.
JOIN = 0.7  # A newcomer needs this much on average. An episode is new if two witnesses give every concept less.
FULL = 0.8  # A group that gets this much from every witness is part of the concept, with no further test.
CHANCE_FIT = 0.75  # Of n senses, one must give 1 - (1 - ENOUGH) / n to this power.

# Confidence (recognition.py).
SHARPNESS = 16.0  # The inverse temperature that turns scores into an opinion.
DOUBT = 0.003  # The probability that a sense is plainly wrong.
DISTANCE_COST = 3.0  # A sense's fit is its score, less this times how unusually far the nearest episode is.
KNOWN_ODDS = 3.5  # The prior log odds that an episode is of some known concept.
KNOWN_FIT, KNOWN_SLOPE, KNOWN_LIMIT = 0.74, 30.0, 1.5  # Each sense adds slope * (fit - this), and at least -limit.
UNTESTED = 0.85  # The probability that a concept is one thing, while it is too small to be tested for a split.

# Grouping (region.py, grouping.py, linkage.py).
REGION = 170  # The episodes that are regrouped around one that fits no concept.
SETTLED = 12  # A smaller concept is regrouped freely. A larger one changes only by a split or a merge.
RESOLUTION = 2.5  # Groups join while their mean edge is this many times that of the whole graph.
CONFUSED = 0.2  # Two groups that give each other this much score must pass the test of a boundary.
PROBATION = 50  # A small concept is looked at again for this many episodes after its latest.

# Significance (significance.py). A set's tightness is its inner distance, as a share of its distance to the others.
FALSE_ALARMS = 0.5  # With n unexplained episodes, chance makes about this / n concepts of them.
KEEP = 0.3  # The p-value above which a small concept dissolves.
TIGHT, TIGHT_IF_VARIED, APART = 0.95, 0.7, 0.6
# The standard deviations by which two senses agree more than chance (HSIC): on nothing, on something, and beyond doubt.
UNRELATED, MIXED, DEPENDENT = 2.0, 3.0, 4.5

# Boundaries (boundaries.py).
STABLE, STABLE_FOR_TWINS = 0.45, 0.91  # The correlation that a boundary must keep as the senses teach it in turn.
LUCK = 1.6  # The standard errors by which a new boundary must exceed that.
WIDE, WIDE_FOR_TWINS = 1.3, 3.0  # Two sets are far apart at this many times the inner distance of the tighter.
PLAIN_MARGIN = 0.6  # The further margin that a boundary needs when the senses, over both sides, seem independent.

# Senses (metric.py).
TWINS, MORE_ALIKE = 0.45, 0.25  # Twins correlate this much within concepts, or this much more than another pair.

# Memory (memory.py).
REPEAT = 0.08  # An episode this near a remembered one, as a share of the usual distance, is a repeat.
FEWEST, MOST = 16, 200  # A concept may keep at least, and at most, this many episodes.
