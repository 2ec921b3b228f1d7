# How far a node has got. Sent only while someone listens: a source that outruns real time waits on it.

# The sense's name, or empty for the binding node.
string sense

# Input messages taken so far.
uint64 received

# Features messages sent so far, by a sense node.
uint64 sent

# Episodes that wait for the binder.
uint32 waiting

# The inputs have fallen silent, and every episode has had its percept.
bool idle
