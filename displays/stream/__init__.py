"""Pictures for other processes and machines: helpers that encode them, and a far window."""
