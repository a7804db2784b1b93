"""Where a study is kept: its location, its tables, and the transactions on them."""
