"""Reading and checking what the operator configured. A mistake stops start-up with one sentence."""
