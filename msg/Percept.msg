# What the model made of one episode, before it learned from it.

# The stamp is the end of the episode.
std_msgs/Header header

# The limits of the episode on the inputs' time line [s].
float64 start
float64 end

# The concept, or -1 for unknown.
int32 class_id

# The name it was given, or else "concept_<id>", or "unknown".
string class_name

# The probability that the concept is right, and not another or none at all [0, 1].
float32 confidence

# Where the episode lies on the concept's manifold. Empty when unknown.
float32[] parameters

# How unlike the concepts' episodes this one is [0, 1].
float32 novelty

# How badly the senses disagree [0, 1]. It is 0 for a single sense.
float32 surprise

# When surprise is over a half, the sense that does not fit the others. Otherwise empty.
string odd_sense

# Retired ids that now mean this concept.
int32[] absorbed

# The senses that the episode held.
string[] observed
