# What one sense made of the latest stretch of its stream. Sent by a sense node to the binding node.
# All times are integer nanoseconds on the stream's time line.

string sense

# The time of each row.
int64[] stamps

# The rows, one after another, each of `width` values.
float32[] rows
uint32 width

# Finished spans of activity, as start, end, start, end, ...
int64[] spans

# The start and end so far of a span that is still open, or empty. It stands if the stream stops.
int64[] ongoing

# The stream has been read up to this time. At 0, the sense is alive and asks to be waited for.
int64 now

# No span that is still to come starts before this time.
int64 decided

# When the last message behind it arrived, on the sense node's clock; 0 if unknown.
int64 arrival

# The likeliest reason, and its fix, should the sense stay as it is now: always active, or always idle.
string cause
