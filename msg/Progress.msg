# How far a node has got. A source that outruns real time waits on it, and the binding node tells delay from death.

# The sense's name, or empty for the binding node.
string sense

# Input messages taken so far.
uint64 received

# Features messages sent so far, by a sense node.
uint64 sent

# The `now` of the last of them.
int64 now

# Episodes that wait for the binder.
uint32 waiting

# The inputs have fallen silent, and every episode has had its percept.
bool idle
