"""A study as its log: the stored definition, the learner's entry, and the journal that keeps up."""
