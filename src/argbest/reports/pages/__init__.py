"""What the page of each kind of result says and shows."""
