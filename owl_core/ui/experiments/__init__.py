"""The pages that run experiments: *Meta-training*, *Sweeps* and *Paper results*."""
