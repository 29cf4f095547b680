# This unit depends on no other.
