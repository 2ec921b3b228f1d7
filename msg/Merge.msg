# A concept's id has been retired. It is never used again.
int32 retired

# The concept that took in most of its episodes, or -1 if they are unbound again.
int32 heir
