# How far the binding node has got. A source that runs faster than real time waits on this.

# The slowest live sense has been read up to this time [ns].
int64 now

# Episodes that are cut and wait for the binder.
uint32 waiting

# Percepts published so far.
uint64 percepts
