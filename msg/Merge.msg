# A concept's id has been retired. It is never used again, and its name passes on.
int32 retired

# The concept that took in most of its episodes.
int32 heir
