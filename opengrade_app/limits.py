"""Every limit on input, each set above real use. docs/limits.md lists them."""

KIB = 1024
MIB = 1024 * KIB

# Requests
BODY_BYTES = 64 * MIB
PUBLIC_BODY_BYTES = 16 * KIB
NAME_CHARACTERS = 200
PAGE_ROWS = 1000
WRONG_KEYS_A_MINUTE = 20
OUTBOUND_REPLY_BYTES = 32 * MIB

# Traces

# Datasets and experiments

# Evaluators
EVALUATOR_CONFIG_BYTES = 256 * KIB
PATTERN_CHARACTERS = 2000
PATTERN_MEMORY_BYTES = 1 * MIB
RETRIEVAL_DEPTH = 1000
