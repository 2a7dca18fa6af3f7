# Laying out a job's software on this PC, and the owner's preferences that bear on it.
