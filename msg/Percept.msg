# What the model made of one thing in an episode, before it learned from it.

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

# The number of the episode. Its percepts, one for each thing in it, come in a row with the most salient first.
int32 episode

# Where the thing was at the middle of the episode: left, top, right and bottom, as shares of the picture's width and
# height from its top left corner [0, 1]. Empty if it was not seen.
float32[] box

# The start and end of its word on the inputs' time line [s]. Empty if it was not heard.
float64[] heard

# The broader concepts that hold too, such as the thing's kind or colour; class_id is the narrowest.
int32[] also

# With the gwr binder, the winning neuron. Otherwise -1.
int32 neuron -1
