# A piece of sound.

# The stamp is the time of the first sample.
std_msgs/Header header

# Samples a second in each channel [Hz].
uint32 sample_rate

uint8 channels

# Interleaved by channel, with full scale at -1 and 1.
float32[] samples
